-- Triggers, generated columns, constraints, views and partitions.
CREATE SCHEMA change_triggers;
SET search_path = change_triggers;

CREATE FOREIGN TABLE t (
    k int,
    n int NOT NULL CHECK (n >= 0),
    twice int GENERATED ALWAYS AS (n * 2) STORED,
    note text
) SERVER widecol;

-- Constraints hold for INSERT, COPY and UPDATE, and come before a conflict.
INSERT INTO t (k, n) VALUES (1, 1) RETURNING *;
INSERT INTO t (k, n) VALUES (2, NULL);
INSERT INTO t (k, n) VALUES (1, -1) ON CONFLICT DO NOTHING;
COPY t (k, n) FROM stdin;
2	2
3	-3
\.
UPDATE t SET n = -n;
UPDATE t SET n = NULL;
UPDATE t SET n = 5 RETURNING *;
TABLE t;

-- A BEFORE trigger sees the statement's earlier rows, and what it sets is stored.
CREATE FUNCTION annotate() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.note = format('%s after %s', TG_OP, (SELECT string_agg(n::text, ',' ORDER BY k) FROM t));
    RETURN CASE WHEN NEW.n <> 13 THEN NEW END;
END $$;
CREATE FUNCTION report() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% %: % -> %', TG_WHEN, TG_OP, OLD, NEW;
    RETURN OLD;
END $$;
CREATE TRIGGER annotate BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION annotate();
CREATE TRIGGER report AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION report();
CREATE TRIGGER warn BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION report();
INSERT INTO t (k, n) VALUES (2, 2), (9, 13), (3, 3);
COPY t (k, n) FROM stdin;
4	4
5	5
\.
TABLE t;
UPDATE t SET n = n + 10 WHERE k BETWEEN 2 AND 4;
DELETE FROM t WHERE k = 5 RETURNING k;
TABLE t;

-- The functions address cells, and fire nothing.
SELECT widecol.put('t', '6', 'f:n', '-6', 1), widecol.delete('t', '4');
DROP TRIGGER annotate ON t;
DROP TRIGGER report ON t;
DROP TRIGGER warn ON t;
DELETE FROM t WHERE k = 6 RETURNING *;

-- A row that a trigger or a function of the statement has changed is not overwritten.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE TG_ARGV[0] USING OLD;
    RETURN coalesce(NEW, OLD);
END $$;
CREATE TRIGGER meddle BEFORE UPDATE OR DELETE ON t
FOR EACH ROW EXECUTE FUNCTION meddle('INSERT INTO t (k, n) VALUES (2, 99)');
UPDATE t SET n = n + 1;
DELETE FROM t WHERE k = 2;
DELETE FROM t WHERE k = 3;
DROP TRIGGER meddle ON t;
UPDATE t SET note = widecol.increment('t', k::text, 'f:n') WHERE k = 1;
UPDATE t SET note = widecol.increment('t', '0', 'f:n') WHERE k > 0;
SELECT k, n, note FROM t ORDER BY k;

-- In layout cells, that holds for the same version only.
CREATE FOREIGN TABLE cells (k text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', families 'f, log');
INSERT INTO cells VALUES ('a', 'f', 'q', 1, 'one'), ('a', 'f', 'q', 2, 'two');
CREATE TRIGGER meddle BEFORE UPDATE ON cells FOR EACH ROW
EXECUTE FUNCTION meddle('INSERT INTO cells VALUES ($1.k, ''log'', $1.qualifier, $1.ts, ''was '' || $1.value)');
UPDATE cells SET value = upper(value);
UPDATE cells SET value = '' WHERE family = 'log';
SELECT * FROM cells ORDER BY family, ts;

-- Views pass changes through, and check them.
CREATE VIEW small AS SELECT k, n FROM t WHERE n < 10 WITH CHECK OPTION;
UPDATE small SET n = n + 1 WHERE k = 1 RETURNING *;
UPDATE small SET n = n + 10 WHERE k = 1;

-- Partitions of both kinds, one with its columns in another order.
CREATE TABLE parts (k int, n int NOT NULL, v text) PARTITION BY RANGE (n);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10);
CREATE FOREIGN TABLE middle PARTITION OF parts FOR VALUES FROM (10) TO (20) SERVER widecol;
CREATE FOREIGN TABLE high (v text, n int NOT NULL, k int) SERVER widecol OPTIONS (key 'k');
ALTER TABLE parts ATTACH PARTITION high FOR VALUES FROM (20) TO (30);
CREATE VIEW placed AS SELECT tableoid::regclass AS place, * FROM parts ORDER BY k;

INSERT INTO parts VALUES (1, 1, 'a'), (2, 11, 'b'), (3, 21, 'c') RETURNING tableoid::regclass, *;
COPY parts FROM stdin;
4	9	d
5	12	e
6	22	f
\.
INSERT INTO parts VALUES (5, 13, 'x'), (7, 23, 'g') ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO middle VALUES (8, 25, 'out of bounds');
COPY high FROM stdin;
out of bounds	15	8
\.
UPDATE parts SET n = 25 WHERE k = 2;

-- A row that moves into a widecol partition is updated once.
UPDATE parts SET n = n + 1, v = v || '+' RETURNING tableoid::regclass, *;
DELETE FROM parts WHERE k IN (1, 2, 3) RETURNING tableoid::regclass, *;
UPDATE parts p SET v = o.v FROM parts o WHERE o.k = p.k + 1;
SELECT * FROM placed FOR UPDATE;

-- A trigger cannot take a routed row out of bounds.
CREATE FUNCTION stray() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.n = 0; RETURN NEW; END $$;
CREATE TRIGGER stray BEFORE INSERT ON middle FOR EACH ROW EXECUTE FUNCTION stray();
INSERT INTO parts VALUES (8, 15, 'h');

TRUNCATE parts;
TABLE placed;

SET client_min_messages = warning;
DROP SCHEMA change_triggers CASCADE;
