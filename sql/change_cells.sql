-- INSERT, UPDATE and DELETE in layout cells.
CREATE SCHEMA change_cells;
SET search_path = change_cells;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE FOREIGN TABLE t (k int, q text) SERVER widecol OPTIONS (families 'f, g', versions '3');
CREATE FOREIGN TABLE cells (k int, family text, qualifier text, ts bigint, value text, version int)
SERVER widecol OPTIONS (layout 'cells', source 't');
CREATE VIEW stored AS SELECT * FROM cells ORDER BY k, family, qualifier, version;

-- RETURNING gives a version's number at the moment of its put, and the automatic timestamp.
INSERT INTO cells VALUES
    (1, 'f', 'q', 20, 'b'), (1, 'f', 'q', 30, 'c'), (1, 'f', 'q', 10, 'a'), (1, 'f', 'q', 5, 'too old'),
    (1, 'g', '', -9223372036854775808, ''), (1, 'g', '', 9223372036854775806, 'last')
RETURNING *;
INSERT INTO cells VALUES (2, 'f', 'q', NULL, 'now') RETURNING ts AS returned \gset
DELETE FROM cells WHERE k = 2 RETURNING ts = :returned AS as_returned,
    widecol.to_time(ts) BETWEEN now() - interval '1 hour' AND now() + interval '1 hour' AS recent;

-- UPDATE replaces a version, and DELETE removes exactly those that it matches.
UPDATE cells SET value = upper(value) WHERE family = 'f' AND version > 1 RETURNING *;
DELETE FROM cells WHERE ts IN (20, 9223372036854775806) RETURNING *;
TABLE stored;

-- The numbers do not shift under the statement that deletes by them.
INSERT INTO cells VALUES (1, 'f', 'q', 40, 'd');
DELETE FROM cells WHERE version = 1 RETURNING family, ts;
TABLE stored;

-- What is refused writes nothing.
INSERT INTO cells VALUES (1, 'f', 'q', 50, 'e'), (1, 'h', 'q', 1, 'v');
INSERT INTO cells VALUES (NULL, 'f', 'q', 1, 'v');
INSERT INTO cells VALUES (1, NULL, 'q', 1, 'v');
INSERT INTO cells VALUES (1, 'f', NULL, 1, 'v');
INSERT INTO cells VALUES (1, 'f', 'q', 1, NULL);
INSERT INTO cells VALUES (1, 'f', 'q', 9223372036854775807, 'v');
INSERT INTO cells VALUES (1, 'f', 'q', 1, 'v', 1);
UPDATE cells SET value = NULL;
UPDATE cells SET k = 2;
UPDATE cells SET family = 'g';
UPDATE cells SET qualifier = 'r';
UPDATE cells SET ts = ts + 1;
UPDATE cells SET version = 7;
TABLE stored;

-- ON CONFLICT DO NOTHING looks for the version, or for the column if the timestamp is automatic.
INSERT INTO cells VALUES
    (1, 'f', 'q', 30, 'same version'), (1, 'f', 'q', 31, 'new version'),
    (1, 'f', 'q', NULL, 'same column'), (1, 'f', 'r', NULL, 'new column')
ON CONFLICT DO NOTHING RETURNING value;

-- A version is changed once, by a join or by two parts of a statement, and its neighbours still are.
UPDATE cells SET value = value || '+' FROM generate_series(1, 3) WHERE qualifier = 'q';
WITH first AS (UPDATE cells SET value = value || '!' WHERE ts = 30 RETURNING ts)
UPDATE cells SET value = value || '?' WHERE ts <= (TABLE first);
WITH first AS (DELETE FROM cells WHERE ts = 31 RETURNING ts)
UPDATE cells SET value = value || '.' WHERE ts <= (TABLE first);
DELETE FROM cells USING generate_series(1, 3) WHERE qualifier = 'r';
TABLE stored;

-- Deleting the oldest version forgets the history that was pushed out before it.
INSERT INTO cells SELECT 3, 'f', 'q', ts, 'v' || ts FROM generate_series(1, 5) ts;
DELETE FROM cells WHERE k = 3 AND ts = 5;
\set VERBOSITY sqlstate
SELECT * FROM widecol.as_of(NULL::t, 1) WHERE k = 3;
\set VERBOSITY default
DELETE FROM cells WHERE k = 3 AND ts = 3;
SELECT * FROM widecol.as_of(NULL::t, 1) WHERE k = 3;
SELECT * FROM widecol.as_of(NULL::t, 9) WHERE k = 3;

-- Raw keys must be keys of the owner; other types of qualifier, ts and value work alike.
CREATE FOREIGN TABLE raw (
    k bytea, family text, qualifier bytea, ts timestamptz NOT NULL, value bytea, version int NOT NULL
) SERVER widecol OPTIONS (layout 'cells', source 't');
INSERT INTO raw VALUES ('\x01', 'g', '\xff', '2026-01-31', '\x00');
INSERT INTO raw SELECT DISTINCT k, 'g', '\xff'::bytea, timestamptz '2026-01-31', '\x00'::bytea FROM raw
WHERE value = 'v4' RETURNING *;
UPDATE raw SET value = value || '\xff' WHERE family = 'g' RETURNING *;
DELETE FROM raw WHERE qualifier = '\xff' RETURNING value;

-- A name that its column would shorten is an error, since a change would go to another cell.
CREATE FOREIGN TABLE short (k varchar(2), family text, qualifier varchar(2), ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells');
SELECT widecol.put('short', 'ab', 'f:qq', 'kept', 1), widecol.put('short', 'ab', 'f:qq ', 'doomed', 1);
DELETE FROM short WHERE value = 'doomed';
SELECT widecol.put('short', 'ab ', 'f:qq', 'v', 1);

-- Each limit, at its edge and one past it.
CREATE FOREIGN TABLE big (k text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells');
INSERT INTO big VALUES (repeat('k', 65536), 'f', repeat('q', 65536), 1, repeat('v', 134217728));
INSERT INTO big VALUES (repeat('k', 65537), 'f', 'q', 1, 'v');
INSERT INTO big VALUES ('k', 'f', repeat('q', 65537), 1, 'v');
INSERT INTO big VALUES ('k', 'f', 'q', 1, repeat('v', 134217729));
SELECT widecol.append('big', repeat('k', 65536), 'f:' || repeat('q', 65536), 'v');
SELECT octet_length(k) AS k, octet_length(qualifier) AS qualifier, octet_length(value) AS value FROM big;
DELETE FROM big;
SELECT count(*) FROM big;

SET client_min_messages = warning;
DROP SCHEMA change_cells CASCADE;
