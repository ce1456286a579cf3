# Layout cells: concurrent changes of one version, and of different versions of one row key.
#
# With widecol_test.ordinary = on, t is an ordinary table, which must give the same output.

setup
{
	DO $$ BEGIN
		IF current_setting('widecol_test.ordinary', true) = 'on' THEN
			CREATE TABLE t (k text, family text, qualifier text, ts bigint, value int,
				PRIMARY KEY (k, family, qualifier, ts));
		ELSE
			CREATE FOREIGN TABLE t (k text, family text, qualifier text, ts bigint, value int)
			SERVER widecol OPTIONS (layout 'cells');
		END IF;
	END $$;
	INSERT INTO t VALUES ('a', 'f', 'q', 1, 10), ('a', 'f', 'q', 2, 20), ('a', 'f', 'r', 1, 30);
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
step add1 { UPDATE t SET value = value + 1 WHERE qualifier = 'q' AND ts = 1; }
step delete1 { DELETE FROM t WHERE qualifier = 'q' AND ts = 1; }
step insert1 { INSERT INTO t VALUES ('a', 'f', 'q', 0, 0); }
step commit1 { COMMIT; }

session s2
step repeatable2 { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step double2 { UPDATE t SET value = value * 2; }
step double_other2 { UPDATE t SET value = value * 2 WHERE ts = 2; }
step delete2 { DELETE FROM t WHERE value IN (10, 30); }
step delete_other2 { DELETE FROM t WHERE ts = 2; }
step claim2 { INSERT INTO t VALUES ('a', 'f', 'q', 0, 7) ON CONFLICT DO NOTHING; }
step claim_other2 { INSERT INTO t VALUES ('a', 'f', 'q', 2, 7) ON CONFLICT DO NOTHING; }
step lock2 { SELECT * FROM t ORDER BY qualifier, ts FOR UPDATE; }
step commit2 { COMMIT; }
step read2 { SELECT * FROM t ORDER BY qualifier, ts; }

permutation add1 double2 commit1 read2
permutation delete1 double2 commit1 read2
permutation add1 delete2 commit1 read2
permutation add1 lock2 commit1
permutation delete1 lock2 commit1

# Deleting the oldest version that a snapshot shows spares an older one that it does not.
permutation repeatable2 read2 insert1 commit1 delete2 commit2 read2
permutation insert1 delete2 commit1 read2

# Only a change of the same version is a conflict.
permutation repeatable2 add1 double2 commit1 commit2 read2
permutation repeatable2 delete1 double2 commit1 commit2 read2
permutation repeatable2 read2 add1 commit1 double_other2 read2 commit2 read2
permutation repeatable2 read2 delete1 commit1 delete_other2 read2 commit2 read2
permutation repeatable2 read2 insert1 commit1 claim_other2 claim2 commit2 read2
