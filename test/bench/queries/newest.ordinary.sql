SELECT count(*), sum(octet_length(value))
FROM (SELECT DISTINCT ON (key, family, qualifier) value FROM cells
      ORDER BY key, family, qualifier, ts DESC) newest;
