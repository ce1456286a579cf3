-- A condition on ctid would match every row or none, so it is refused.
CREATE SCHEMA change_ctid;
SET search_path = change_ctid;

CREATE TABLE parent (k int, v int) PARTITION BY RANGE (k);
CREATE FOREIGN TABLE t PARTITION OF parent DEFAULT SERVER widecol;
INSERT INTO t SELECT n, n FROM generate_series(1, 5) n;

DELETE FROM t WHERE ctid IN (SELECT ctid FROM t LIMIT 2);
DELETE FROM t WHERE ctid = ANY (ARRAY(SELECT ctid FROM t LIMIT 2));
DELETE FROM parent WHERE (tableoid, ctid) IN (SELECT tableoid, ctid FROM parent LIMIT 2);
UPDATE t SET v = 0 WHERE ctid = '(0,1)';
UPDATE parent SET v = 0 WHERE ctid = '(0,1)';

-- The executor's own use of it is not affected.
DELETE FROM parent WHERE k IN (SELECT k FROM parent ORDER BY k LIMIT 2 FOR UPDATE) RETURNING k;
SELECT k, t.v FROM t JOIN parent USING (k) ORDER BY k FOR UPDATE;

SET client_min_messages = warning;
DROP SCHEMA change_ctid CASCADE;
