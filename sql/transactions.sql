-- Writes follow transactions, savepoints and commands, whether they stay in memory or spill.
CREATE SCHEMA transactions;
SET search_path = transactions;

CREATE FOREIGN TABLE t (k int, v text) SERVER widecol;
CREATE TABLE plain (k int);
CREATE VIEW summary AS
    SELECT left(v, 5) AS v, count(*), min(k), max(k) FROM t GROUP BY 1 ORDER BY 1;

-- One commit and one rollback with an ordinary table.
BEGIN;
INSERT INTO t VALUES (1, 'kept');
INSERT INTO plain VALUES (1);
COMMIT;
BEGIN;
INSERT INTO t VALUES (2, 'lost');
INSERT INTO plain VALUES (2);
SELECT widecol.delete('t', '1');
SELECT * FROM t FULL JOIN plain USING (k) ORDER BY k;
ROLLBACK;
SELECT * FROM t FULL JOIN plain USING (k) ORDER BY k;

-- A statement that fails writes nothing, in an exception block too.
INSERT INTO t SELECT i, 1 / (5 - i) FROM generate_series(2, 5) i;
DO $$
BEGIN
    FOR i IN 2 .. 5 LOOP
        BEGIN
            INSERT INTO t VALUES (i, 'tried');
            PERFORM 1 / (i % 2);
        EXCEPTION WHEN division_by_zero THEN
        END;
    END LOOP;
END $$;
SELECT * FROM t ORDER BY k;

-- The same script, with rows that fit the write buffer and with rows that do not.
SELECT $script$
TRUNCATE t;
BEGIN;
INSERT INTO t SELECT i, pad('first') FROM generate_series(1, 400) i;
SAVEPOINT a;
UPDATE t SET v = pad('outer') WHERE k > 100;
SAVEPOINT b;
DELETE FROM t WHERE k > 200;
INSERT INTO t SELECT i, pad('inner') FROM generate_series(501, 900) i;
SELECT widecol.delete_range('t', '1', '11');
TABLE summary;
ROLLBACK TO b;
TABLE summary;
INSERT INTO t SELECT i, pad('freed') FROM generate_series(301, 700) i;
RELEASE b;
TABLE summary;
ROLLBACK TO a;
TABLE summary;

DECLARE early CURSOR FOR SELECT left(v, 5) AS v, count(*) FROM t GROUP BY 1;
DECLARE started CURSOR FOR SELECT k, left(v, 5) AS v FROM t ORDER BY k;
FETCH started;
INSERT INTO t SELECT k + 400, pad('copy') FROM t;
UPDATE t SET v = pad('moved') WHERE k BETWEEN 2 AND 399;
DELETE FROM t WHERE k = 400;
FETCH ALL early;
SAVEPOINT c;
UPDATE t SET v = pad('never');
FETCH started;
ROLLBACK TO c;
MOVE 396 started;
FETCH ALL started;
TABLE summary;
COMMIT;
TABLE summary;
SELECT widecol.compact('t');
TABLE summary;
$script$ AS script \gset

CREATE FUNCTION pad(v text) RETURNS text RETURN rpad(v, 5);
:script
CREATE OR REPLACE FUNCTION pad(v text) RETURNS text RETURN rpad(v, 500);
SET widecol.write_buffer = '64kB';
:script

-- An UPDATE reads each row once, even while its own output spills.
UPDATE t SET v = '+' || v;
TABLE summary;
RESET widecol.write_buffer;

-- The parts of one statement do not see each other, and only one of them changes a row.
TRUNCATE t;
INSERT INTO t VALUES (1, 'one'), (2, 'two');
WITH added AS (INSERT INTO t VALUES (3, 'three') RETURNING k)
SELECT (SELECT count(*) FROM added) AS added, (SELECT count(*) FROM t) AS seen;
WITH first AS (UPDATE t SET v = v || '!' WHERE k = 1 RETURNING k)
UPDATE t SET v = v || '?' WHERE k <= (SELECT k + 1 FROM first) RETURNING *;
WITH gone AS (DELETE FROM t WHERE k = 3 RETURNING *)
INSERT INTO t SELECT k, v || ' again' FROM gone;
SELECT * FROM t ORDER BY k;

-- A query does not read what its own calls of put write; the next query does.
BEGIN;
SELECT count(widecol.put('t', (k + 10)::text, 'f:v', 'put')) FROM t;
SELECT count(*) FROM t;
ROLLBACK;

-- A cursor that locks rows leaves out those that the transaction has changed since.
BEGIN;
DECLARE locking CURSOR FOR SELECT * FROM t ORDER BY k FOR UPDATE;
UPDATE t SET v = 'changed' WHERE k = 2;
FETCH ALL locking;
ROLLBACK;

-- A read-only transaction writes nothing.
SET default_transaction_read_only = on;
INSERT INTO t VALUES (4, 'four');
SELECT widecol.put('t', '4', 'f:v', 'four');
SELECT widecol.delete('t', '1');
SELECT widecol.increment('t', '4', 'f:n');
SELECT widecol.drop_family('t', 'f');
RESET default_transaction_read_only;

SET client_min_messages = warning;
DROP SCHEMA transactions CASCADE;
