\set n random(1, :rows)
SELECT DISTINCT ON (family, qualifier) qualifier, value FROM cells
WHERE key = left(md5(:n::text), 16) ORDER BY family, qualifier, ts DESC;
