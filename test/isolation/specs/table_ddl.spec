# DDL on an owner waits for those who use it through a source table, and judges what they committed.

setup
{
    CREATE FOREIGN TABLE ddl_owner (k text, v text) SERVER widecol OPTIONS (families 'a, b');
    CREATE FOREIGN TABLE ddl_cells (k text, family text, qualifier text, ts bigint, value text)
    SERVER widecol OPTIONS (layout 'cells', source 'ddl_owner');

    CREATE FOREIGN TABLE ddl_other (k text) SERVER widecol;

    -- Keeps its plan, and takes its snapshot after the plan's locks, as a driver's statement does.
    CREATE FUNCTION ddl_read() RETURNS SETOF ddl_cells LANGUAGE plpgsql
    AS 'BEGIN RETURN QUERY SELECT * FROM ddl_cells; END';
}

teardown
{
    DROP FUNCTION ddl_read;
    DROP FOREIGN TABLE ddl_cells, ddl_owner, ddl_other;
}

session client
step c_begin { BEGIN; }
step c_write { INSERT INTO ddl_cells VALUES ('r', 'b', 'q', 1, 'client'); }
step c_read { SELECT k, family, value FROM ddl_read(); }
step c_undo { SAVEPOINT s; INSERT INTO ddl_owner VALUES ('r', 'undone'); ROLLBACK TO s; }
step c_write_other { INSERT INTO ddl_other VALUES ('kept'); }
step c_read_other { TABLE ddl_other; }
step c_commit { COMMIT; }

session admin
step a_begin { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step a_leave_out { ALTER FOREIGN TABLE ddl_owner OPTIONS (SET families 'a'); }
step a_ttl { ALTER FOREIGN TABLE ddl_owner OPTIONS (ttl '1 day'); }
step a_add { ALTER FOREIGN TABLE ddl_owner OPTIONS (SET families 'a, b, A'); }
step a_truncate { TRUNCATE ddl_owner; }
step a_write { INSERT INTO ddl_cells VALUES ('r', 'A', 'q', 1, 'admin'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

permutation a_begin c_begin c_write a_leave_out c_commit a_rollback c_read
permutation a_begin c_begin c_write a_ttl c_commit a_rollback c_read
permutation a_begin a_leave_out c_write a_commit
permutation c_write c_read a_begin a_add a_truncate a_write c_read a_commit
permutation c_write c_read a_begin a_truncate c_read a_rollback

# Writes that were rolled back hold no lock, so the commit must leave their table alone.
permutation c_begin c_undo c_write_other c_undo a_truncate c_commit c_read_other
