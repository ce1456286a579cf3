# ON CONFLICT DO NOTHING: of two inserts of one key, exactly one writes.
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
}

teardown
{
	DO $$ BEGIN
		EXECUTE format('DROP %s TABLE t',
			(SELECT 'FOREIGN' FROM pg_foreign_table WHERE ftrelid = 't'::regclass));
	END $$;
}

session s1
setup { BEGIN; }
step claim1 { INSERT INTO t VALUES ('d', 1) ON CONFLICT DO NOTHING RETURNING *; }
step delete1 { DELETE FROM t WHERE k = 'a'; }
step commit1 { COMMIT; }
step rollback1 { ROLLBACK; }

session s2
step repeatable2 { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step claim2 { INSERT INTO t VALUES ('d', 2) ON CONFLICT DO NOTHING RETURNING *; }
step claim_a2 { INSERT INTO t VALUES ('a', 2) ON CONFLICT DO NOTHING RETURNING *; }
step commit2 { COMMIT; }
step read2 { SELECT * FROM t ORDER BY k; }

permutation claim1 claim2 commit1 read2
permutation claim1 claim2 rollback1 read2
permutation delete1 claim_a2 commit1 read2
permutation delete1 claim_a2 rollback1 read2
permutation repeatable2 claim1 claim2 commit1 commit2 read2
permutation repeatable2 claim1 claim2 rollback1 commit2 read2
permutation repeatable2 claim1 claim_a2 commit1 commit2 read2
