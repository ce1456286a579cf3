-- The rows of widecol.dump: what they restore, who may read and write them, and bad ones.
CREATE SCHEMA dump;
SET search_path = dump;
SET widecol.dump_include = 'dump.*';

CREATE FOREIGN TABLE original (k int, a text, b text, at bigint OPTIONS (field 'ts'))
SERVER widecol OPTIONS (families 'f, g', versions '2');
CREATE FOREIGN TABLE copy (k int, a text, b text, at bigint OPTIONS (field 'ts'))
SERVER widecol OPTIONS (families 'f, g', versions '2');
CREATE TABLE saved (LIKE widecol.dump);

-- Rows that have only a marker, versions that are pushed out, and deletes that uncover them.
CREATE PROCEDURE scramble(seed int) AS $$
DECLARE
    dice int[];
BEGIN
    FOR step IN 1..500 LOOP
        dice := ARRAY(SELECT hashint4(seed * 10000 + step * 10 + n) & 1023 FROM generate_series(1, 4) n);
        IF dice[1] % 10 < 7 THEN
            INSERT INTO original VALUES (dice[2] % 40, CASE WHEN dice[4] % 3 > 0 THEN step END,
                CASE WHEN dice[4] % 5 = 1 THEN step END, dice[3] % 12);
        ELSIF dice[1] % 10 < 8 THEN
            PERFORM widecol.put('original', (dice[2] % 30)::text, 'g:', '', dice[3] % 12);
        ELSE
            PERFORM widecol.delete('original', (dice[2] % 40)::text, '{f:a}', dice[3] % 12,
                dice[3] % 12 + 1 + dice[4] % 3);
        END IF;
    END LOOP;
END $$ LANGUAGE plpgsql;

CREATE FUNCTION row_as_of(t regclass, k int, ts bigint) RETURNS text AS $$
DECLARE
    answer text;
BEGIN
    EXECUTE format('SELECT r::text FROM widecol.as_of(NULL::%s, $2) r WHERE k = $1', t)
        INTO answer USING k, ts;
    RETURN coalesce(answer, 'absent');
EXCEPTION WHEN OTHERS THEN
    RETURN CASE WHEN SQLERRM ~ 'no longer kept' THEN 'refused' ELSE SQLERRM END;
END $$ LANGUAGE plpgsql;

CREATE VIEW comparison AS
WITH past AS MATERIALIZED (
    SELECT row_as_of('original', k, ts) AS o, row_as_of('copy', k, ts) AS c
    FROM generate_series(0, 39) k, generate_series(-1, 12) ts)
SELECT bool_and(o = c) AS same_past, bool_or(o = 'refused') AS some_refused,
    bool_or(o ~ '^\(\d+,,,\d+\)') AS some_empty,
    ARRAY(SELECT r::text FROM original r) = ARRAY(SELECT r::text FROM copy r) AS same_rows,
    ARRAY(SELECT v::text FROM widecol.scan('original', versions => NULL) v) =
    ARRAY(SELECT v::text FROM widecol.scan('copy', versions => NULL) v) AS same_cells
FROM past;

CREATE PROCEDURE save() AS $$
    TRUNCATE copy, saved;
    INSERT INTO saved SELECT * FROM widecol.dump_rows() WHERE table_name = 'original';
    UPDATE saved SET table_name = 'copy';
$$ LANGUAGE sql;

-- From memory, into memory.
CALL scramble(1);
CALL save();
INSERT INTO widecol.dump TABLE saved;
TABLE comparison;

-- From files and memory, into files. Restoring twice, or in another order, changes nothing.
SELECT widecol.flush('original');
CALL scramble(2);
CALL save();
INSERT INTO widecol.dump TABLE saved;
INSERT INTO widecol.dump SELECT * FROM saved ORDER BY family DESC;
SELECT widecol.flush('copy');
TABLE comparison;

-- From one compacted file, also as a replica would.
SELECT widecol.compact('original');
CALL save();
SET session_replication_role = replica;
INSERT INTO widecol.dump TABLE saved;
RESET session_replication_role;
TABLE comparison;

-- What --disable-triggers sends has no effect, and without the trigger nothing is dropped quietly.
ALTER TABLE widecol.dump DISABLE TRIGGER ALL;
SELECT tgenabled FROM pg_trigger WHERE tgrelid = 'widecol.dump'::regclass;
ALTER TABLE widecol.dump ENABLE TRIGGER ALL;
SELECT tgenabled FROM pg_trigger WHERE tgrelid = 'widecol.dump'::regclass;
\set VERBOSITY terse
BEGIN;
ALTER TABLE widecol.dump DISABLE TRIGGER restore_row;
INSERT INTO widecol.dump TABLE saved;
ROLLBACK;
\set VERBOSITY default
SELECT count(*) FROM widecol.dump;

-- A dump that is under way is not disturbed by flushes and compactions, in the middle of a column.
CREATE FOREIGN TABLE long (k text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', versions '6');
INSERT INTO long SELECT 'k', 'f', 'q', ts, repeat(ts::text, 150000) FROM generate_series(20, 28) ts;
SELECT widecol.delete('long', 'k', '{f}', 26, 29);
INSERT INTO long SELECT 'k', 'f', 'q', ts, repeat(ts::text, 150000) FROM unnest('{21,11,12}'::int[]) ts;
CREATE FUNCTION disturbed_dump() RETURNS SETOF widecol.dump SET widecol.dump_include = 'dump.long' AS $$
DECLARE
    rows CURSOR FOR SELECT (r).* FROM (SELECT widecol.dump_rows() AS r) s;
    r widecol.dump;
BEGIN
    OPEN rows;
    LOOP
        FETCH rows INTO r;
        EXIT WHEN NOT FOUND;
        RETURN NEXT r;
        PERFORM widecol.compact('long');
    END LOOP;
END $$ LANGUAGE plpgsql;
CREATE TABLE pieces AS SELECT * FROM disturbed_dump();
SELECT count(*) > 5 AS many FROM pieces;
TRUNCATE long;
INSERT INTO widecol.dump TABLE pieces;
SELECT ts, value = repeat(ts::text, 150000) AS sound FROM long;
SELECT ts FROM widecol.as_of(NULL::long, 19);
SELECT ts FROM widecol.as_of(NULL::long, 20);
SELECT ts FROM widecol.as_of(NULL::long, 22);
SELECT ts FROM widecol.as_of(NULL::long, 23);
DROP FOREIGN TABLE long;

-- Choosing tables.
CREATE TABLE parted (k text) PARTITION BY LIST (k);
CREATE FOREIGN TABLE "Odd, ""one"".x" PARTITION OF parted DEFAULT SERVER widecol;
CREATE FOREIGN TABLE pg_temp.scratch (k text) SERVER widecol;
INSERT INTO parted VALUES ('k');
INSERT INTO scratch VALUES ('k');
CREATE VIEW dumped AS SELECT DISTINCT table_name FROM widecol.dump_rows() ORDER BY 1;
TABLE dumped;
SET widecol.dump_exclude = 'dump."Odd, ""one"".x", DUMP.Copy, no.such';
TABLE dumped;
TRUNCATE copy;
INSERT INTO widecol.dump TABLE saved;
SELECT count(*) FROM copy;
RESET widecol.dump_exclude;
SET widecol.dump_include = 'dump.parted';
TABLE dumped;
SET widecol.dump_include = 'dump.typo';
TABLE dumped;
SET widecol.dump_include = 'typo.*';
TABLE dumped;
SET widecol.dump_include = 'unqualified';
RESET widecol.dump_include;
SELECT count(*) FROM dumped WHERE table_name = 'scratch';

-- Bad rows.
CREATE FOREIGN TABLE long_key (k bigint) SERVER widecol;
CREATE FOREIGN TABLE expiring (k int) SERVER widecol OPTIONS (ttl '1 day');
CREATE FUNCTION restore(change jsonb) RETURNS void AS $$
    INSERT INTO widecol.dump SELECT (jsonb_populate_record(s, change)).* FROM saved s WHERE family = 'f';
$$ LANGUAGE sql;
\set SHOW_CONTEXT never
INSERT INTO widecol.dump SELECT 'dump', 'gone', key, family, encoding, cells FROM saved;
SELECT restore('{"schema_name": "gone"}');
SELECT restore('{"table_name": "saved"}');
SELECT restore('{"table_name": null}');
SELECT restore('{"family": "h"}');
SELECT restore('{"table_name": "long_key"}');
SELECT restore('{"table_name": "long_key", "key": "bigint"}');
SELECT restore('{"table_name": "expiring"}');
SELECT restore('{"cells": ""}');
SELECT restore('{"cells": "not base64"}');
SELECT restore(jsonb_build_object('cells', left(cells, 40))) FROM saved WHERE family = 'f';
SELECT (SELECT count(*) FROM copy) + (SELECT count(*) FROM long_key) AS written;
BEGIN READ ONLY;
SELECT restore('{}');
ROLLBACK;

-- The format is fixed: this row is from the first release.
CREATE FOREIGN TABLE stocks (code text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', families 'price');
INSERT INTO widecol.dump VALUES ('dump', 'stocks', 'text', 'price', 'UTF8',
    'ASi1L/0gHekAAAMABEJBQkEDVVNEkuebEwU3OS44MAABBTgzLjM2b9lfjg==');
TABLE stocks;

-- Reading takes SELECT on the whole table and USAGE on its schema; restoring takes ownership.
CREATE ROLE regress_dumper;
GRANT SELECT ON original, saved TO regress_dumper;
SET widecol.dump_include = 'dump.original';
SET ROLE regress_dumper;
SELECT count(*) FROM widecol.dump_rows();
RESET ROLE;
GRANT USAGE, CREATE ON SCHEMA dump TO regress_dumper;
GRANT SELECT (k, a, b, at), INSERT, UPDATE, DELETE ON copy TO regress_dumper;
SET ROLE regress_dumper;
SELECT count(*) FROM widecol.dump_rows();
SET widecol.dump_include = 'dump.copy';
SELECT count(*) FROM widecol.dump_rows();
SELECT restore('{}');
CREATE TABLE mine (LIKE widecol.dump);
CREATE TRIGGER borrowed BEFORE INSERT ON mine FOR EACH ROW EXECUTE FUNCTION widecol.restore_row();
RESET ROLE;
ALTER FOREIGN TABLE copy OWNER TO regress_dumper;
SET ROLE regress_dumper;
INSERT INTO widecol.dump TABLE saved;
RESET ROLE;
TABLE comparison;

SET client_min_messages = warning;
DROP SCHEMA dump CASCADE;
DROP ROLE regress_dumper;
