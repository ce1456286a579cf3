-- Creating, truncating and dropping: in transactions, with source tables, and in hierarchies.
CREATE SCHEMA table_ddl;
SET search_path = table_ddl;

-- All of it follows savepoints and rollback.
BEGIN;
CREATE FOREIGN TABLE t (k text, v text) SERVER widecol;
INSERT INTO t VALUES ('a', 'kept');
SAVEPOINT s;
TRUNCATE t;
INSERT INTO t VALUES ('b', 'after TRUNCATE');
SELECT * FROM t;
ROLLBACK TO s;
DROP FOREIGN TABLE t;
CREATE FOREIGN TABLE t (k text, v text) SERVER widecol;
SELECT * FROM t;
ROLLBACK TO s;
ALTER TABLE t ADD w text OPTIONS (column 'g:w');
UPDATE t SET w = 'in a family that is rolled back';
ROLLBACK TO s;
ALTER TABLE t ADD w text OPTIONS (column 'h:w');
COMMIT;
SELECT * FROM t;
BEGIN;
DROP FOREIGN TABLE t;
ROLLBACK;
BEGIN;
TRUNCATE t;
ROLLBACK;
SELECT * FROM t;

-- TRUNCATE keeps the settings, and a cached plan on a source table follows it.
ALTER FOREIGN TABLE t OPTIONS (versions '1');
CREATE FOREIGN TABLE cells (k text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', source 't');
PREPARE all_values AS SELECT value FROM cells;
EXECUTE all_values;
TRUNCATE t;
INSERT INTO t VALUES ('b', 'pushed out'), ('b', 'new');
EXECUTE all_values;
TRUNCATE cells;
BEGIN;
DECLARE open_scan CURSOR FOR SELECT * FROM cells;
TRUNCATE t;
ROLLBACK;
BEGIN READ ONLY;
TRUNCATE t;
ROLLBACK;

-- What a source may be.
CREATE TABLE ordinary (k text);
CREATE FOREIGN TABLE s (k text) SERVER widecol OPTIONS (source 'missing');
CREATE FOREIGN TABLE s (k text) SERVER widecol OPTIONS (source 'ordinary');
CREATE FOREIGN TABLE s (k text) SERVER widecol OPTIONS (source 's');
CREATE FOREIGN TABLE s (k text) SERVER widecol OPTIONS (source 'cells');
CREATE FOREIGN TABLE s (k int) SERVER widecol OPTIONS (source 't');
CREATE FOREIGN TABLE s (k text) SERVER widecol OPTIONS (source 't', key 'k DESC');
CREATE FOREIGN TABLE s (k text) SERVER widecol OPTIONS (source 't', "f.versions" '2');
CREATE FOREIGN TABLE s (k text, v text OPTIONS (column 'g:v')) SERVER widecol OPTIONS (source 't');
CREATE FOREIGN TABLE s () INHERITS (t) SERVER widecol OPTIONS (source 't');
CREATE FOREIGN TABLE pg_temp.passing (k text) SERVER widecol;
CREATE FOREIGN TABLE s (k text) SERVER widecol OPTIONS (source 'passing');
DISCARD TEMP;
ALTER FOREIGN TABLE cells OPTIONS (SET source 't');
ALTER FOREIGN TABLE cells OPTIONS (DROP source);
ALTER FOREIGN TABLE t OPTIONS (source 'cells');
DROP FOREIGN TABLE t;
SELECT widecol.get('ordinary', 'r');

-- A source table needs ownership of its source, for as long as it is used.
CREATE ROLE regress_table_ddl;
GRANT ALL ON SCHEMA table_ddl TO regress_table_ddl;
GRANT USAGE ON FOREIGN SERVER widecol TO regress_table_ddl;
GRANT SELECT ON t TO regress_table_ddl;
SET ROLE regress_table_ddl;
CREATE FOREIGN TABLE s (k text) SERVER widecol OPTIONS (source 't');
TRUNCATE t;
SELECT * FROM widecol.storage;
CREATE FOREIGN TABLE mine (k text) SERVER widecol;
CREATE FOREIGN TABLE mine_again (k text) SERVER widecol OPTIONS (source 'mine');
INSERT INTO mine VALUES ('r');
SELECT * FROM mine_again;
RESET ROLE;
ALTER TABLE mine OWNER TO CURRENT_USER;
SET ROLE regress_table_ddl;
SELECT * FROM mine_again;
RESET ROLE;
DROP OWNED BY regress_table_ddl;
DROP ROLE regress_table_ddl;
SELECT * FROM mine;

-- Partitions and inheritance children follow their parent's DDL.
CREATE TABLE parted (k int, v text) PARTITION BY RANGE (k);
CREATE FOREIGN TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (10) SERVER widecol;
CREATE FOREIGN TABLE high (v text, k int) SERVER widecol OPTIONS (key 'k');
ALTER TABLE parted ATTACH PARTITION high FOR VALUES FROM (10) TO (20);
INSERT INTO parted VALUES (1, 'low'), (11, 'high');
ALTER TABLE parted RENAME k TO id;
ALTER TABLE parted RENAME v TO name;
ALTER TABLE parted ADD v int;
ALTER TABLE parted ADD n int;
UPDATE parted SET n = id;
SELECT tableoid::regclass, * FROM parted ORDER BY id;
ALTER TABLE parted DETACH PARTITION high CONCURRENTLY;
TRUNCATE parted;
SELECT (SELECT count(*) FROM low) AS low, (SELECT count(*) FROM high) AS high;

CREATE TABLE parent (k int, v text);
CREATE FOREIGN TABLE child (own text) INHERITS (parent) SERVER widecol;
INSERT INTO child VALUES (1, 'v', 'own');
ALTER TABLE parent RENAME v TO w;
ALTER TABLE parent DROP k;
ALTER TABLE parent ALTER k TYPE bigint;
SELECT * FROM parent;
TRUNCATE parent;
SELECT * FROM child;

-- Any server of the wrapper will do, and other wrappers are left alone.
CREATE SERVER table_ddl_second FOREIGN DATA WRAPPER widecol_fdw;
CREATE FOREIGN TABLE second (k text, v text) SERVER table_ddl_second;
INSERT INTO second VALUES ('r', 'v');
ALTER SERVER table_ddl_second RENAME TO table_ddl_renamed;
SELECT * FROM second;
TRUNCATE second, mine;
DROP SERVER table_ddl_renamed CASCADE;
CREATE FOREIGN DATA WRAPPER table_ddl_other;
CREATE SERVER table_ddl_other FOREIGN DATA WRAPPER table_ddl_other;
CREATE FOREIGN TABLE other (k text, v text) SERVER table_ddl_other OPTIONS (versions 'many');
ALTER TABLE other RENAME v TO w;
SELECT ftoptions, attname, attfdwoptions, attcollation::regcollation
FROM pg_foreign_table JOIN pg_attribute ON attrelid = ftrelid AND attnum > 0
WHERE ftrelid = 'other'::regclass ORDER BY attnum;
SET client_min_messages = warning;
DROP FOREIGN DATA WRAPPER table_ddl_other CASCADE;

-- What the tables depend on cannot be changed.
ALTER FOREIGN DATA WRAPPER widecol_fdw RENAME TO renamed;
\set VERBOSITY terse
ALTER FOREIGN DATA WRAPPER widecol_fdw NO VALIDATOR;
ALTER SCHEMA widecol RENAME TO renamed;
DELETE FROM widecol.storage;
TRUNCATE widecol.storage;
SET session_replication_role = replica;
INSERT INTO widecol.storage VALUES (1, 1, 1, 'text', '{f}');
RESET session_replication_role;

-- An event trigger may alter the table that is being created.
CREATE FUNCTION add_column() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
    ALTER TABLE audited ADD who text OPTIONS (column 'audit:who');
END $$;
CREATE EVENT TRIGGER table_ddl ON ddl_command_end WHEN TAG IN ('CREATE FOREIGN TABLE')
EXECUTE FUNCTION add_column();
CREATE FOREIGN TABLE audited (k text) SERVER widecol;
DROP EVENT TRIGGER table_ddl;
SELECT family FROM widecol.families('audited');

-- However a table went, its catalog row went too.
DROP SCHEMA table_ddl CASCADE;
SELECT relid FROM widecol.storage EXCEPT SELECT ftrelid FROM pg_foreign_table;
