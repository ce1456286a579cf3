-- What the queries need beside the two tables named cells.
CREATE FOREIGN TABLE numbers (key text, q00 numeric) SERVER widecol OPTIONS (source 'cells');

CREATE FOREIGN TABLE documents (key text, doc jsonb OPTIONS (family 'f'))
SERVER widecol OPTIONS (source 'cells');

CREATE TABLE ordinary.documents AS
SELECT key, jsonb_object_agg(qualifier,
    CASE WHEN value < 'a' THEN to_jsonb(value::numeric) ELSE to_jsonb(value) END) AS doc
FROM (SELECT DISTINCT ON (key, family, qualifier) * FROM ordinary.cells
      ORDER BY key, family, qualifier, ts DESC) newest
GROUP BY key;
ALTER TABLE ordinary.documents ADD PRIMARY KEY (key);

-- Up to 100 batches of 1,000 values, so that a writer spends little time making them up.
CREATE TABLE pool AS
SELECT row_number() OVER () - 1 AS i, qualifier, value FROM ordinary.cells LIMIT 100000;
CREATE INDEX ON pool (i);

VACUUM (FREEZE, ANALYZE) ordinary.documents, pool;
ANALYZE numbers, documents;
