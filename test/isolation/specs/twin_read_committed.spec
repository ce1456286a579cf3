# READ COMMITTED: a change waits for the row's lock, then works on the row as it has become.
#
# With widecol_test.ordinary = on, t is an ordinary table, which must give the same output.

setup
{
	DO $$ BEGIN
		IF current_setting('widecol_test.ordinary', true) = 'on' THEN
			CREATE TABLE t (k text PRIMARY KEY, n int, note text);
		ELSE
			CREATE FOREIGN TABLE t (k text, n int, note text) SERVER widecol;
		END IF;
	END $$;
	INSERT INTO t VALUES ('a', 10, NULL), ('b', 20, NULL), ('c', 30, NULL);
	CREATE TABLE bonus (k text PRIMARY KEY, amount int);
	INSERT INTO bonus VALUES ('a', 100), ('b', 200);
	CREATE FUNCTION show() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		RAISE NOTICE '% of %', TG_OP, OLD;
		RETURN coalesce(NEW, OLD);
	END $$;
}

teardown
{
	DO $$ BEGIN
		EXECUTE format('DROP %s TABLE t',
			(SELECT 'FOREIGN' FROM pg_foreign_table WHERE ftrelid = 't'::regclass));
	END $$;
	DROP TABLE bonus;
	DROP FUNCTION show;
}

session s1
setup { BEGIN; }
step add1 { UPDATE t SET n = n + 1 WHERE k = 'a'; }
step add_b1 { UPDATE t SET n = n + 1 WHERE k = 'b'; }
step add_c1 { UPDATE t SET n = n + 1 WHERE k = 'c'; }
step note1 { UPDATE t SET note = 'first' WHERE k = 'a'; }
step clear1 { UPDATE t SET n = NULL WHERE k = 'a'; }
step delete1 { DELETE FROM t WHERE k = 'a'; }
step insert1 { INSERT INTO t VALUES ('d', 40); }
step save1 { SAVEPOINT s; }
step undo1 { ROLLBACK TO s; }
step commit1 { COMMIT; }
step rollback1 { ROLLBACK; }

session s2
step trigger2 {
	CREATE TRIGGER show BEFORE UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION show();
}
step double2 { UPDATE t SET n = n * 2 WHERE k = 'a' RETURNING *; }
step double_all2 { WITH u AS (UPDATE t SET n = n * 2 RETURNING *) SELECT * FROM u ORDER BY k; }
step if_ten2 { UPDATE t SET note = 'second' WHERE n = 10 RETURNING *; }
step if_eleven2 { UPDATE t SET note = 'second' WHERE n = 11 RETURNING *; }
step delete2 { DELETE FROM t WHERE k = 'a' RETURNING *; }
step delete_ten2 { DELETE FROM t WHERE n = 10; }
step join2 {
	WITH u AS (UPDATE t SET n = n + amount FROM bonus WHERE bonus.k = t.k RETURNING t.*, amount)
	SELECT * FROM u ORDER BY k;
}
step self_join2 { UPDATE t SET n = t.n + o.n FROM t o WHERE t.k = 'a' AND o.k = 'b' RETURNING *; }
step subquery2 { UPDATE t SET n = n + (SELECT n FROM t i WHERE i.k = t.k) WHERE k = 'a'; }
step read2 { SELECT * FROM t ORDER BY k; }

# No update is lost, and a reader neither waits nor sees uncommitted work.
permutation add1 insert1 read2 double2 commit1 read2
permutation add1 double2 rollback1 read2
permutation note1 double2 commit1 read2
permutation clear1 double2 commit1 read2
permutation add1 add_c1 insert1 double_all2 commit1 read2

# The condition is checked again, but only for rows that passed it the first time.
permutation add1 if_ten2 commit1 read2
permutation note1 if_ten2 commit1 read2
permutation add1 if_eleven2 commit1 read2
permutation add1 delete_ten2 commit1 read2
permutation note1 delete_ten2 commit1 read2
permutation add1 delete2 commit1 read2

# A deleted row is not brought back.
permutation delete1 double2 commit1 read2
permutation delete1 delete2 commit1 read2

# A row that fails a condition or a join is not locked.
permutation add_b1 if_ten2 commit1 read2
permutation add_c1 join2 commit1 read2

# Other relations, and the same one in another role, keep the statement's snapshot.
permutation add1 add_b1 join2 commit1 read2
permutation add1 add_b1 self_join2 commit1 read2
permutation add1 subquery2 commit1 read2

# A BEFORE trigger fires once, on the final row.
permutation trigger2 add1 double2 commit1 read2
permutation trigger2 add1 delete2 commit1 read2
permutation trigger2 add1 if_ten2 commit1 read2

# Rolling back to a savepoint frees the row.
permutation save1 add1 double2 undo1 add1 commit1 read2
