# REPEATABLE READ and SERIALIZABLE: one snapshot, and an error instead of a lost update.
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
step repeatable1 { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable1 { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step sum1 { SELECT sum(n) FROM t; }
step add1 { UPDATE t SET n = n + 1 WHERE k = 'a'; }
step delete1 { DELETE FROM t WHERE k = 'a'; }
step insert1 { INSERT INTO t VALUES ('d', 40); }
step commit1 { COMMIT; }
step rollback1 { ROLLBACK; }

session s2
step repeatable2 { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable2 { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step sum2 { SELECT sum(n) FROM t; }
step double2 { UPDATE t SET n = n * 2 WHERE k = 'a'; }
step double_b2 { UPDATE t SET n = n * 2 WHERE k = 'b'; }
step delete2 { DELETE FROM t WHERE k = 'a'; }
step lock2 { SELECT * FROM t WHERE k = 'a' FOR UPDATE; }
step insert2 { INSERT INTO t VALUES ('e', 50); }
step commit2 { COMMIT; }
step read2 { SELECT * FROM t ORDER BY k; }

# The snapshot holds, beside the transaction's own writes.
permutation repeatable2 sum2 add1 insert1 double_b2 read2 commit2 read2

# The first to change a row wins, whether or not the second had to wait.
permutation repeatable1 repeatable2 add1 double2 commit1 commit2 read2
permutation repeatable1 repeatable2 add1 double2 rollback1 commit2 read2
permutation repeatable2 sum2 add1 double2 commit2 read2
permutation repeatable2 sum2 add1 delete2 commit2 read2
permutation repeatable2 sum2 add1 lock2 commit2 read2
permutation repeatable2 sum2 delete1 double2 commit2 read2
permutation repeatable2 sum2 delete1 delete2 commit2 read2
permutation repeatable2 sum2 delete1 lock2 commit2 read2
permutation serializable1 serializable2 add1 double2 commit1 commit2 read2

# Write skew, by updates and by inserts, passes under REPEATABLE READ alone.
permutation repeatable1 repeatable2 sum1 sum2 add1 double_b2 commit1 commit2 read2
permutation serializable1 serializable2 sum1 sum2 add1 double_b2 commit1 commit2 read2
permutation serializable1 serializable2 sum1 sum2 insert1 insert2 commit1 commit2 read2

# A dependency in one direction is no conflict.
permutation serializable1 serializable2 sum1 insert2 commit2 sum1 add1 commit1 read2
