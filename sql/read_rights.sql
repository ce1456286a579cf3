-- Nothing shows a role what it could not read with plain SQL.
CREATE SCHEMA read_rights;
SET search_path = read_rights;
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
CREATE ROLE regress_widecol_reader;
GRANT USAGE ON SCHEMA read_rights TO regress_widecol_reader;

CREATE FOREIGN TABLE staff (id text, name text, salary int) SERVER widecol;
CREATE FOREIGN TABLE names (id text, name text) SERVER widecol OPTIONS (source 'staff');
CREATE FOREIGN TABLE cells (id text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', source 'staff');
INSERT INTO cells VALUES ('e1', 'f', 'name', 1, 'first'), ('e1', 'f', 'salary', 1, '100');

-- For each way to read a table: whether it is refused, or whether it shows the salary.
CREATE FUNCTION reach(tbl text) RETURNS TABLE (call text, outcome text) LANGUAGE plpgsql AS $$
BEGIN
    FOREACH call IN ARRAY ARRAY[
        $c$get('@', 'e1')$c$, $c$get('@', 'e1', '{f}')$c$, $c$get('@', 'e1', '{f:name}')$c$,
        $c$get('@', 'e1'::bytea)$c$, $c$scan('@')$c$, $c$scan('@', ''::bytea)$c$,
        $c$versions('@', 'e1', 'f:salary')$c$, $c$history('@', 'e1')$c$, $c$get_json('@', 'e1')$c$,
        $c$as_of(NULL::@, 1)$c$, $c$as_of(NULL::@, 1) WITH ORDINALITY$c$]
    LOOP
        BEGIN
            EXECUTE format($q$SELECT CASE WHEN string_agg(r::text, '') ~ '100|313030' THEN 'salary'
                              ELSE 'no salary' END FROM widecol.%s r$q$, replace(call, '@', tbl))
            INTO outcome;
        EXCEPTION WHEN insufficient_privilege THEN
            outcome := 'refused';
        END;
        RETURN NEXT;
    END LOOP;
END $$;

-- No rights.
SET ROLE regress_widecol_reader;
SELECT DISTINCT outcome FROM reach('staff');
SELECT count(*) FROM widecol.as_of(NULL::staff, 1);
EXPLAIN SELECT * FROM widecol.as_of(NULL::staff, 1);
RESET ROLE;

-- A source table of layout rows reaches only its own columns.
GRANT SELECT ON names TO regress_widecol_reader;
SET ROLE regress_widecol_reader;
SELECT * FROM names;
SELECT * FROM reach('names');
RESET ROLE;

-- So do column grants, which also cover the columns that a condition tests.
GRANT SELECT (id, name) ON staff TO regress_widecol_reader;
GRANT SELECT (id, family, qualifier, ts) ON cells TO regress_widecol_reader;
SET ROLE regress_widecol_reader;
SELECT * FROM reach('staff');
SELECT DISTINCT outcome FROM reach('cells');
SELECT name FROM widecol.as_of(NULL::staff, 1) WHERE id = 'e1';
SELECT name FROM widecol.as_of(NULL::staff, 1) WHERE salary > 50;
RESET ROLE;

-- SELECT on the table reaches everything. A cached plan notices when it or EXECUTE is revoked.
GRANT SELECT ON staff TO regress_widecol_reader;
SET ROLE regress_widecol_reader;
SELECT outcome, count(*) FROM reach('staff') GROUP BY 1 ORDER BY 1;
PREPARE past AS SELECT salary FROM widecol.as_of(NULL::staff, 1);
PREPARE present AS SELECT count(*) FROM widecol.scan('staff');
EXECUTE past;
EXECUTE present;
RESET ROLE;
BEGIN;
REVOKE EXECUTE ON FUNCTION widecol.as_of FROM PUBLIC;
SET ROLE regress_widecol_reader;
EXECUTE past;
ROLLBACK;
REVOKE SELECT ON staff FROM regress_widecol_reader;
SET ROLE regress_widecol_reader;
EXECUTE past;
EXECUTE present;
RESET ROLE;

-- An unreadable cell names its row only to a role that may read the key.
SELECT widecol.put('staff', 'hidden key', 'f:salary', 'plenty', 1);
SELECT salary FROM staff;
GRANT SELECT (salary) ON staff TO regress_widecol_reader;
SET ROLE regress_widecol_reader;
SELECT salary FROM staff;
RESET ROLE;

-- Row security on a partitioned parent holds for pushed conditions, functions and errors.
CREATE TABLE notes (id text COLLATE "C", owner text, n int) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE notes_all PARTITION OF notes DEFAULT SERVER widecol;
INSERT INTO notes VALUES ('a1', 'regress_widecol_reader', 1), ('a2', 'other', 2);
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON notes USING (owner = current_user);
GRANT SELECT ON notes TO regress_widecol_reader;
CREATE FUNCTION peek(id text) RETURNS boolean LANGUAGE plpgsql COST 0.0001
AS $$BEGIN RAISE NOTICE 'saw %', id; RETURN true; END$$;
SET ROLE regress_widecol_reader;
SELECT id FROM notes WHERE id >= 'a' AND id LIKE 'a%' AND peek(id);
SELECT count(*) FROM notes WHERE id = 'a2';
SELECT * FROM widecol.get('notes_all', 'a2');
SELECT * FROM widecol.get('notes', 'a2');
SELECT * FROM widecol.as_of(NULL::notes_all, 1);
SELECT * FROM widecol.as_of(NULL::notes, 1);
RESET ROLE;
SELECT widecol.put('notes_all', 'a2', 'f:n', 'secret') > 0;
SET ROLE regress_widecol_reader;
SELECT n FROM notes;
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA read_rights CASCADE;
DROP ROLE regress_widecol_reader;
