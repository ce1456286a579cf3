-- INSERT, UPDATE and DELETE in layout rows, and the cells that they leave.
CREATE SCHEMA change_rows;
SET search_path = change_rows;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE FOREIGN TABLE t (
    k text,
    name text OPTIONS (column 'info:name'),
    price numeric OPTIONS (column 'price:usd') DEFAULT 0,
    other jsonb OPTIONS (family 'info')
) SERVER widecol;
CREATE FOREIGN TABLE cells (k text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', source 't');

-- Automatic timestamps are shown by rank.
CREATE VIEW stored AS
    SELECT k, family, qualifier, dense_rank() OVER (ORDER BY ts) AS ts, value FROM cells
    ORDER BY 1, 2, 3, 4 DESC;

-- INSERT is a put: one timestamp for each row, defaults included, and nothing for a NULL.
INSERT INTO t VALUES ('a', 'Ann', 1.0, '{"city": "Oslo", "": ""}'), ('b', 'Bo', NULL, NULL) RETURNING *;
INSERT INTO t (k, other) VALUES ('a', '{"zip": "0150"}');
TABLE stored;

-- UPDATE writes what changed, and NULL or a dropped member deletes every version.
UPDATE t SET name = name, price = 0.0, other = other - 'city' || '{"zip": "0151", "new": "x"}'
WHERE k = 'a' RETURNING *;
TABLE stored;
UPDATE t SET price = NULL, other = NULL WHERE k = 'a' RETURNING *;
TABLE stored;

-- A row outlives its last value, until it is deleted.
UPDATE t SET name = NULL;
INSERT INTO t VALUES ('c', NULL, NULL, '{}');
SELECT k, name, price FROM t ORDER BY k;
TABLE stored;
SELECT widecol.compact('t');
UPDATE t SET other = '{"only": "member"}' WHERE k = 'c';
UPDATE t SET other = other - 'only' WHERE k = 'c';
DELETE FROM t WHERE k = 'b' RETURNING k;
SELECT k FROM t ORDER BY k;

-- DELETE removes cells that no column shows, and cells that no column can read.
SELECT count(widecol.put('t', 'a', c, 'not a number')) FROM unnest('{price:usd,price:eur}'::text[]) c;
DELETE FROM t;
SELECT (SELECT count(*) FROM t) AS rows, (SELECT count(*) FROM cells) AS cells;

-- An update is stamped after a version from the future, in that column alone.
INSERT INTO t VALUES ('a', 'Ann', 1);
SELECT widecol.put('t', 'a', 'price:usd', '2', 9000000000000000000);
UPDATE t SET name = 'Anna', price = price + 1;
SELECT qualifier, nullif(greatest(ts, 8e18), 8e18) AS future_ts, value FROM cells ORDER BY 1, ts DESC;
SELECT widecol.put('t', 'a', 'price:usd', '4', 9223372036854775806);
UPDATE t SET price = price + 1;
DELETE FROM t;

-- What is refused writes nothing.
INSERT INTO t VALUES ('a', 'Ann', 1);
INSERT INTO t VALUES ('b', 'Bo', 1), (NULL, 'Nobody', 1);
INSERT INTO t VALUES ('', 'Nobody', 1);
INSERT INTO t VALUES ('b', 'Bo', 1, '["city"]');
INSERT INTO t VALUES ('b', 'Bo', 1, '{"age": 30}');
INSERT INTO t VALUES ('b', 'Bo', 1, '{"name": "Bob"}');
UPDATE t SET other = '{"name": "Anna"}';
UPDATE t SET k = 'b';
UPDATE t SET k = 'a' RETURNING k;
TABLE stored;

-- ON CONFLICT DO NOTHING looks for any cell or marker, the statement's own included.
INSERT INTO t VALUES ('marked', NULL, NULL);
SELECT widecol.put('t', 'unmapped', 'price:eur', '1', 1);
INSERT INTO t (k, name)
VALUES ('a', 'x'), ('marked', 'x'), ('unmapped', 'x'), ('new', 'first'), ('new', 'second')
ON CONFLICT DO NOTHING RETURNING k, name;
BEGIN;
DELETE FROM t WHERE k = 'a';
INSERT INTO t (k, name) VALUES ('a', 'back') ON CONFLICT DO NOTHING;
COMMIT;
SELECT k, name FROM t ORDER BY k;

-- A join changes a row once, also when the first match leaves it as it is.
UPDATE t SET price = price + 1 FROM generate_series(1, 3) WHERE k = 'a' RETURNING k, price;
UPDATE t SET price = price FROM generate_series(1, 3) WHERE k = 'a' RETURNING k, price;
DELETE FROM t USING generate_series(1, 3) WHERE k = 'a' RETURNING t.*;

-- The rows that a statement must remember outgrow work_mem.
SET work_mem = '64kB';
TRUNCATE t;
INSERT INTO t (k, price) SELECT 'row ' || i, i FROM generate_series(1, 5000) i;
WITH u AS (UPDATE t SET price = price FROM generate_series(1, 2) RETURNING price)
SELECT count(*), sum(price) FROM u;
SELECT count(*), count(*) FILTER (WHERE k = 'row ' || price) AS matching
FROM (SELECT * FROM t ORDER BY price DESC FOR UPDATE) locked;
RESET work_mem;

-- The ts field stamps an insert, is filled in when NULL, and cannot be updated.
CREATE FOREIGN TABLE readings (
    device int, day date, at timestamptz OPTIONS (field 'ts') NOT NULL, low int, high int
) SERVER widecol OPTIONS (key 'device, day DESC');
INSERT INTO readings VALUES (7, '2026-01-31', '2026-01-31 12:00', 1, 2) RETURNING *;
INSERT INTO readings VALUES (7, '2026-01-31', '2026-01-31 11:00', 0, 0), (8, '2026-01-31', '2026-02-01', NULL, NULL);
SELECT * FROM readings ORDER BY device;
UPDATE readings SET at = at + interval '1 hour';
UPDATE readings SET day = day + 1;
INSERT INTO readings VALUES (9, '2026-01-31', 'infinity', 1, 2);
INSERT INTO readings VALUES (9, '2026-01-31', NULL, 1, 2) RETURNING at AS inserted \gset
UPDATE readings SET low = 5 WHERE device = 9 RETURNING at AS updated \gset
SELECT :'inserted' < at AS later, :'updated' = at AS as_returned FROM readings WHERE device = 9;
DELETE FROM readings WHERE device = 7 RETURNING *;

-- A dropped column disturbs neither writes nor whole rows.
ALTER FOREIGN TABLE readings DROP COLUMN low;
UPDATE readings r SET high = 9 WHERE device = 8 RETURNING to_jsonb(r) - 'at' AS r;
DELETE FROM readings r WHERE device = 8 RETURNING to_jsonb(r) - 'at' AS r;

-- A table may be nothing but keys.
CREATE FOREIGN TABLE keys (k bytea) SERVER widecol;
INSERT INTO keys VALUES ('\x00'), ('\x0000'), ('\xff');
DELETE FROM keys WHERE k = '\x00';
SELECT * FROM keys ORDER BY k FOR UPDATE;

-- Under a ttl, a statement gets one warning, and a timestamp that is no time is an error.
CREATE FOREIGN TABLE fresh (k int, at bigint OPTIONS (field 'ts'), v int)
SERVER widecol OPTIONS (ttl '1 day');
INSERT INTO fresh SELECT i, 100000000000000, i FROM generate_series(1, 3) i;
INSERT INTO fresh VALUES (4, 100000000000000, NULL), (5, NULL, 5);
SELECT count(widecol.put('fresh', i::text, 'f:v', '1', 100000000000000)) FROM generate_series(1, 3) i;
INSERT INTO fresh VALUES (6, NULL, 6), (7, 99999999999999, 7);
INSERT INTO fresh VALUES (8, 1769860800000, NULL);
SELECT widecol.put('fresh', '9', 'f:v', '9', -1);
SELECT k, v FROM fresh;

SET client_min_messages = warning;
DROP SCHEMA change_rows CASCADE;
