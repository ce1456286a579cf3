-- ALTER changes a table or refuses. It never loses a cell, brings one back or misreads one.
CREATE SCHEMA table_alter;
SET search_path = table_alter;

CREATE FUNCTION options(tbl regclass) RETURNS TABLE (object name, options text[]) LANGUAGE sql AS $$
    SELECT '(table)', ftoptions FROM pg_foreign_table WHERE ftrelid = tbl
    UNION ALL
    (SELECT attname, attfdwoptions FROM pg_attribute
     WHERE attrelid = tbl AND attfdwoptions IS NOT NULL AND NOT attisdropped ORDER BY attnum)
$$;

-- Renaming columns, even to each other's names, tables and schemas.
CREATE SCHEMA table_alter_old;
CREATE FOREIGN TABLE table_alter_old.t (a text, id int, b text) SERVER widecol OPTIONS (key 'id DESC');
CREATE FOREIGN TABLE cells (id int, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', source 'table_alter_old.t', key 'id DESC');
CREATE FOREIGN TABLE again (id bytea, a text) SERVER widecol OPTIONS (source 'table_alter_old.t');
INSERT INTO table_alter_old.t VALUES ('first', 1, 'second');
ALTER TABLE table_alter_old.t RENAME a TO spare;
ALTER TABLE table_alter_old.t RENAME b TO a;
ALTER TABLE table_alter_old.t RENAME spare TO b;
ALTER TABLE table_alter_old.t RENAME id TO "The Key";
ALTER TABLE again RENAME a TO other;
ALTER TABLE cells RENAME family TO spare;
ALTER TABLE cells RENAME value TO family;
ALTER TABLE cells RENAME id TO value;
ALTER TABLE table_alter_old.t RENAME TO "T";
ALTER SCHEMA table_alter_old RENAME TO "table_alter new";
SELECT * FROM options('"table_alter new"."T"');
SELECT * FROM options('cells');
ALTER TABLE "table_alter new"."T" SET SCHEMA table_alter;
DROP SCHEMA "table_alter new";
SELECT * FROM options('again');
SELECT * FROM "T";
SELECT value, spare, qualifier, family FROM cells;
SELECT * FROM again;
ALTER FOREIGN TABLE "T" OPTIONS (DROP resolved);

-- Adding and dropping columns leaves the cells alone.
CREATE FOREIGN TABLE t (k text, a text, b int OPTIONS (column 'x:b')) SERVER widecol;
INSERT INTO t VALUES ('r', 'a', 1);
PREPARE whole AS SELECT t::text FROM t;
EXECUTE whole;
ALTER TABLE t DROP b;
EXECUTE whole;
ALTER TABLE t ADD c text OPTIONS (column 'new:c'), ADD rest jsonb OPTIONS (family 'x');
UPDATE t SET c = 'c';
EXECUTE whole;
SELECT family FROM widecol.families('t');
ALTER TABLE t ADD d text OPTIONS (column 'x:a');
ALTER TABLE t DROP k;
ALTER TABLE cells DROP qualifier;
ALTER TABLE t ALTER a OPTIONS (column 'x:b');
SELECT * FROM t;

-- A text form may be read as another type. A binary form may not.
CREATE FOREIGN TABLE typed (k text, n int, b bigint OPTIONS (encoding 'binary'),
    unused bigint OPTIONS (encoding 'binary'), rest jsonb OPTIONS (family 'g'))
SERVER widecol OPTIONS (families 'f, g, h');
INSERT INTO typed VALUES ('r', 1234, 1, NULL, '{"m": "1"}');
ALTER TABLE typed ALTER n TYPE numeric(6, 1), ALTER unused TYPE float8;
SELECT * FROM typed;
ALTER TABLE typed ALTER n TYPE date;
SELECT n FROM typed;
ALTER TABLE typed ALTER n TYPE int;
ALTER TABLE typed ALTER b TYPE float8;
\set VERBOSITY terse
ALTER TABLE typed ALTER b TYPE text;
ALTER TABLE typed ALTER b OPTIONS (DROP encoding);
ALTER TABLE typed ALTER n OPTIONS (encoding 'binary');
ALTER TABLE typed ALTER rest OPTIONS (encoding 'json');
ALTER TABLE typed ALTER rest TYPE text;
ALTER FOREIGN TABLE typed OPTIONS (encoding 'binary');
CREATE FOREIGN TABLE typed_cells (k text, family text, qualifier text, ts bigint,
    value bigint OPTIONS (encoding 'binary')) SERVER widecol OPTIONS (layout 'cells', source 'typed');
ALTER TABLE typed_cells ALTER value TYPE timestamp;
DROP FOREIGN TABLE typed_cells;
\set VERBOSITY default
ALTER FOREIGN TABLE typed OPTIONS ("h.encoding" 'binary');
ALTER TABLE typed ALTER b TYPE bytea, ADD unmapped jsonb OPTIONS (family 'f');
ALTER TABLE typed ALTER unmapped OPTIONS (encoding 'json');
SELECT * FROM typed;

-- The key changes only if its bytes do not, or if there are no rows.
ALTER TABLE typed ALTER k TYPE int;
ALTER TABLE typed ALTER k TYPE bytea;
SELECT k FROM typed;
CREATE FOREIGN TABLE keyed (a int, b int, v text) SERVER widecol OPTIONS (key 'a, b');
INSERT INTO keyed VALUES (1, 2, NULL);
\set VERBOSITY terse
ALTER FOREIGN TABLE keyed OPTIONS (SET key 'b, a');
ALTER FOREIGN TABLE keyed OPTIONS (SET key 'a, b DESC');
ALTER FOREIGN TABLE keyed OPTIONS (DROP key);
ALTER TABLE keyed ALTER a TYPE bigint;
DELETE FROM keyed;
ALTER FOREIGN TABLE keyed ALTER a TYPE bigint, OPTIONS (SET key 'b DESC, a');
INSERT INTO keyed VALUES (5000000000, 1, 'x'), (1, 2, 'y');
SELECT * FROM keyed;
TRUNCATE "T";
ALTER TABLE "T" ALTER "The Key" TYPE bigint;
\set VERBOSITY default

-- Adding, reordering and leaving out families.
CREATE FOREIGN TABLE fam (k text, v text) SERVER widecol;
CREATE FOREIGN TABLE fam_again (k text, v text) SERVER widecol OPTIONS (source 'fam');
ALTER FOREIGN TABLE fam OPTIONS (SET families 'a, b');
INSERT INTO fam VALUES ('cell', 'in a'), ('marker', NULL);
ALTER FOREIGN TABLE fam OPTIONS (SET families 'c, b, a');
SELECT * FROM options('fam');
SELECT * FROM fam_again;
ALTER FOREIGN TABLE fam OPTIONS (SET families 'c, b');
ALTER FOREIGN TABLE fam OPTIONS (SET families 'c, a');
ALTER FOREIGN TABLE fam OPTIONS (DROP families);
SELECT family FROM widecol.families('fam');
-- A row that has only its marker still holds on to the family.
INSERT INTO fam VALUES ('marker in c', NULL);
ALTER FOREIGN TABLE fam OPTIONS (families 'a');
DELETE FROM fam WHERE k = 'marker in c';
ALTER FOREIGN TABLE fam OPTIONS (families 'a');
SELECT * FROM fam;

-- A dropped family takes its options along, and its cells never show under a new one.
ALTER FOREIGN TABLE fam OPTIONS (SET families 'a, b', "b.versions" '9');
SELECT widecol.put('fam', 'cell', 'b:q', 'old', 1);
ALTER TABLE fam_again ADD q text OPTIONS (column 'b:q');
SELECT widecol.drop_family('fam', 'b');
ALTER TABLE fam_again DROP q;
SELECT widecol.drop_family('fam_again', 'b');
SELECT widecol.drop_family('fam', 'b');
SELECT widecol.drop_family('fam', 'a');
SELECT * FROM options('fam');
DO $$ BEGIN
    EXECUTE format('ALTER FOREIGN TABLE fam OPTIONS (SET families %L)',
                   (SELECT 'a, b, ' || string_agg('f' || i, ', ') FROM generate_series(1, 254) i));
END $$;
SELECT row_key, family, value FROM widecol.scan('fam');

-- Lowering versions or ttl and raising it again brings nothing back, from memory or from files.
CREATE FOREIGN TABLE hist (k text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', families 'n, t', versions '4');
CREATE PROCEDURE fill(k text) LANGUAGE sql AS $$
    INSERT INTO hist SELECT k, f, 'q', widecol.to_ts(now() - days * interval '1 day'), days
    FROM unnest('{n,t}'::text[]) f, unnest('{1,10,20,30}'::int[]) days
$$;
CREATE VIEW kept AS
SELECT k, family, array_agg(value ORDER BY ts DESC) AS days_old FROM hist GROUP BY 1, 2 ORDER BY 1, 2;
CALL fill('file');
SELECT widecol.flush('hist');
CALL fill('memory');
BEGIN;
ALTER FOREIGN TABLE hist OPTIONS (SET versions '1');
SELECT * FROM kept;
ROLLBACK;
SELECT * FROM kept;
BEGIN;
CALL fill('private');
ALTER FOREIGN TABLE hist OPTIONS ("n.versions" '2', "t.ttl" '5 days', "t.min_versions" '3');
COMMIT;
ALTER FOREIGN TABLE hist OPTIONS (SET "n.versions" 'all', DROP "t.ttl", DROP "t.min_versions");
SELECT * FROM kept;
SELECT widecol.compact('hist');
SELECT * FROM kept;

-- A ttl cannot go over a timestamp below 10^14, even that of an old version.
INSERT INTO hist VALUES ('file', 'n', 'q', 99999999999999, 'ms');
ALTER FOREIGN TABLE hist OPTIONS (ttl '1000 years');
DELETE FROM hist WHERE value = 'ms';
INSERT INTO hist VALUES ('file', 'n', 'q', 100000000000000, 'µs');
ALTER FOREIGN TABLE hist OPTIONS (ttl '1000 years');
SELECT ts FROM hist WHERE value = 'µs';

-- A column that goes by CASCADE is checked like any other.
CREATE DOMAIN code AS text;
CREATE DOMAIN note AS text;
CREATE FOREIGN TABLE typed_by_domains (k code, n note, v text) SERVER widecol;
INSERT INTO typed_by_domains VALUES ('r', 'n', 'v');
DROP DOMAIN note CASCADE;
DROP DOMAIN code CASCADE;
SELECT * FROM typed_by_domains;

SET client_min_messages = warning;
DROP SCHEMA table_alter CASCADE;
