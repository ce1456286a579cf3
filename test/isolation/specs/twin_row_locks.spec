# FOR UPDATE, with NOWAIT and SKIP LOCKED, and deadlocks.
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
}

teardown
{
	DO $$ BEGIN
		EXECUTE format('DROP %s TABLE t',
			(SELECT 'FOREIGN' FROM pg_foreign_table WHERE ftrelid = 't'::regclass));
	END $$;
	DROP TABLE bonus;
}

session s1
setup { BEGIN; SET LOCAL deadlock_timeout = '1h'; }
step lock1 { SELECT * FROM t WHERE k = 'a' FOR UPDATE; }
step lock_first1 { SELECT * FROM t ORDER BY n LIMIT 1 FOR UPDATE; }
step share1 { SELECT * FROM t WHERE k = 'a' FOR SHARE; }
step take1 {
	DELETE FROM t WHERE k = (SELECT k FROM t ORDER BY k LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING k;
}
step add1 { UPDATE t SET n = n + 1 WHERE k = 'a'; }
step add_b1 { UPDATE t SET n = n + 1 WHERE k = 'b'; }
step add_bonus1 { UPDATE bonus SET amount = amount + 1 WHERE k = 'a'; }
step delete1 { DELETE FROM t WHERE k = 'a'; }
step commit1 { COMMIT; }

session s2
setup { BEGIN; SET LOCAL deadlock_timeout = '10ms'; }
step lock2 { SELECT * FROM t ORDER BY k FOR UPDATE; }
step lock_ten2 { SELECT k FROM t WHERE n = 10 FOR UPDATE; }
step lock_first2 { SELECT * FROM t ORDER BY k LIMIT 1 FOR UPDATE; }
step lock_join2 { SELECT * FROM t JOIN bonus USING (k) ORDER BY k FOR UPDATE; }
step lock_bonus2 { SELECT * FROM t JOIN bonus USING (k) ORDER BY k FOR UPDATE OF bonus; }
step nowait2 { SELECT * FROM t ORDER BY k FOR UPDATE NOWAIT; }
step skip2 { SELECT * FROM t ORDER BY k FOR UPDATE SKIP LOCKED; }
step take2 {
	DELETE FROM t WHERE k = (SELECT k FROM t ORDER BY k LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING k;
}
step impatient2 { SET LOCAL lock_timeout = '10ms'; }
step double2 { UPDATE t SET n = n * 2 WHERE k = 'a'; }
step double_b2 { UPDATE t SET n = n * 2 WHERE k = 'b'; }
step double_bonus2 { UPDATE bonus SET amount = amount * 2 WHERE k = 'a'; }
step commit2 { COMMIT; }
step read2 { SELECT * FROM t ORDER BY k; }

# A lock holds off changes, but not readers, nor changes of rows that LIMIT left out.
permutation lock1 read2 double2 add1 commit1 commit2 read2
permutation share1 double2 commit1 commit2 read2
permutation lock_first1 double_b2 commit1 commit2 read2

# The waiter gets the row as it has become, if that still qualifies.
permutation add1 lock2 commit1 commit2
permutation add1 lock_ten2 commit1 commit2
permutation delete1 lock_first2 commit1 commit2
permutation add1 lock_join2 commit1 commit2
permutation add_bonus1 lock_join2 commit1 commit2
permutation add1 add_bonus1 lock_bonus2 commit1 commit2

permutation lock1 nowait2 commit1 commit2
permutation add1 nowait2 commit1 commit2
permutation lock1 skip2 commit1 skip2 commit2
permutation take1 take2 take1 take2 commit1 commit2 read2
permutation add1 impatient2 double2(*) commit2 commit1 read2

# Deadlocks, between two rows and between a row and an ordinary table's.
permutation add1 double_b2 add_b1(double2) double2(*) commit1 commit2 read2
permutation add1 double_bonus2 add_bonus1(double2) double2(*) commit1 commit2 read2
