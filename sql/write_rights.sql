-- Which grants let a role change cells, by statement and by function.
CREATE SCHEMA write_rights;
SET search_path = write_rights;
CREATE ROLE regress_writer;
GRANT USAGE ON SCHEMA write_rights TO regress_writer;

CREATE FOREIGN TABLE t (
    k text, at bigint OPTIONS (field 'ts'), open int, secret int CHECK (secret > 0),
    more jsonb OPTIONS (family 'g')
) SERVER widecol OPTIONS (families 'f, g, spare');
CREATE FOREIGN TABLE narrow (k text, open int) SERVER widecol OPTIONS (source 't');
CREATE FOREIGN TABLE cells (k text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', source 't');
INSERT INTO t VALUES ('a', 1, 1, 4242);

CREATE TABLE attempts (n serial, name text, call text);
INSERT INTO attempts (name, call) VALUES
    ('put',           $$put($1, 'a', 'f:open', '1')$$),
    ('put_at',        $$put($1, 'a', 'f:open', '1', 5)$$),
    ('put_secret',    $$put($1, 'a'::bytea, 'f:secret', '1')$$),
    ('put_member',    $$put($1, 'a', 'g:any', '1')$$),
    ('put_unmapped',  $$put($1, 'a', 'f:unmapped', '1')$$),
    ('increment',     $$increment($1, 'a', 'f:open')$$),
    ('append_secret', $$append($1, 'a', 'f:secret', '')$$),
    ('check',         $$check_and_put($1, 'a', 'f:open', '1', 'f:open', '2')$$),
    ('check_secret',  $$check_and_put($1, 'a', 'f:secret', '1', 'f:open', '2')$$),
    ('delete',        $$delete($1, 'a')$$),
    ('delete_range',  $$delete_range($1, 'a', 'b')$$),
    ('delete_prefix', $$delete_prefix($1, 'a')$$),
    ('families',      $$families($1)$$),
    ('files',         $$files($1)$$),
    ('flush',         $$flush($1)$$),
    ('compact',       $$compact($1)$$),
    ('drop_family',   $$drop_family('t', 'spare')$$);

-- The attempts that succeed after a command that gives rights. Each is undone, and so is the command.
CREATE FUNCTION allowed(tbl regclass, command text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    attempt attempts;
    names text[] = '{}';
BEGIN
    FOR attempt IN SELECT * FROM attempts ORDER BY n LOOP
        BEGIN
            EXECUTE command || ' TO regress_writer';
            SET LOCAL ROLE regress_writer;
            BEGIN
                EXECUTE 'SELECT widecol.' || attempt.call USING tbl;
                names = names || attempt.name;
            EXCEPTION WHEN insufficient_privilege THEN
            END;
            RAISE no_data_found;
        EXCEPTION WHEN no_data_found THEN
        END;
    END LOOP;
    RETURN array_to_string(names, ' ');
END $$;

\pset format unaligned
SELECT tbl, command, allowed(tbl::regclass, command) FROM (VALUES
    ('t', 'GRANT TRIGGER ON t'),
    ('t', 'GRANT SELECT ON t'),
    ('t', 'GRANT INSERT ON t'),
    ('t', 'GRANT UPDATE ON t'),
    ('t', 'GRANT DELETE ON t'),
    ('t', 'GRANT SELECT, UPDATE ON t'),
    ('t', 'ALTER TABLE t OWNER'),
    ('t', 'GRANT INSERT (open) ON t'),
    ('t', 'GRANT INSERT (k, open) ON t'),
    ('t', 'GRANT INSERT (k, at, open, more) ON t'),
    ('t', 'GRANT SELECT (k, at, open), UPDATE ON t'),
    ('t', 'GRANT SELECT, UPDATE (open) ON t'),
    ('t', 'GRANT ALL ON narrow, cells'),
    ('narrow', 'GRANT ALL ON t'),
    ('narrow', 'GRANT SELECT, INSERT, UPDATE ON narrow'),
    ('narrow', 'GRANT INSERT ON narrow, t'),
    ('narrow', 'ALTER TABLE narrow OWNER'),
    ('cells', 'GRANT INSERT ON cells'),
    ('cells', 'GRANT INSERT (k, family, qualifier, value) ON cells'),
    ('cells', 'GRANT SELECT (k, family, qualifier, ts), UPDATE ON cells'),
    ('cells', 'GRANT SELECT, UPDATE (value) ON cells')
) grants (tbl, command);
\pset format aligned

-- Statements need no right on the key that they do not name, and errors hide what is not granted.
GRANT UPDATE (open), SELECT (open), DELETE ON t TO regress_writer;
ALTER FOREIGN TABLE t ADD CHECK (open < 100);
SET ROLE regress_writer;
UPDATE t SET open = 2 RETURNING open;
UPDATE t SET open = 100;
UPDATE t SET secret = 1;
UPDATE t SET open = 3 RETURNING secret;
INSERT INTO t (k) VALUES ('b');
SELECT open FROM t FOR UPDATE;
SELECT widecol.increment('t', 'a', 'f:open');
RESET ROLE;
SELECT widecol.put('t', 'a', 'f:secret', 'not a number', 2);
SET ROLE regress_writer;
UPDATE t SET open = 3;
DELETE FROM t;
RESET ROLE;
TABLE cells;

SET client_min_messages = warning;
DROP SCHEMA write_rights CASCADE;
DROP ROLE regress_writer;
