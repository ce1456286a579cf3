# Puts against deletes and against writes that read. Puts wait only at commit, and only for those.

setup
{
	CREATE FOREIGN TABLE t (k text, n int) SERVER widecol OPTIONS (versions '2');
	CREATE FOREIGN TABLE cells (
		k text, family text, qualifier text, ts bigint, value text, version int
	) SERVER widecol OPTIONS (layout 'cells', source 't');
	CREATE FOREIGN TABLE keys (k text) SERVER widecol OPTIONS (source 't');
	INSERT INTO cells (k, family, qualifier, ts, value) VALUES ('a', 'f', 'n', 1, '10');
}

teardown { DROP FOREIGN TABLE keys, cells, t; }

session s1
setup { BEGIN; }
step serializable1 { SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; }
step insert1 { INSERT INTO t VALUES ('a', 100); }
step put1 { SELECT widecol.put('t', 'a', 'f:n', '100', 5); }
step put_future1 { SELECT widecol.put('t', 'a', 'f:n', '100', 9000000000000000000); }
step delete1 { SELECT widecol.delete('t', 'a'); }
step delete_range1 { SELECT widecol.delete_range('t', '', 'z'); }
step increment1 { SELECT widecol.increment('t', 'a', 'f:n'); }
step swap1 { SELECT widecol.check_and_put('t', 'a', 'f:n', '10', 'f:n', '11'); }
step update1 { UPDATE cells SET value = '11'; }
step commit1 { COMMIT; }

session s2
step begin2 { BEGIN; }
step repeatable2 { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable2 { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step put2 { SELECT widecol.put('t', 'a', 'f:n', '200', 5); }
step insert2 { INSERT INTO t VALUES ('a', 200); }
step delete2 { SELECT widecol.delete('t', 'a'); }
step increment2 { SELECT widecol.increment('t', 'a', 'f:n', 1000); }
step append2 { SELECT widecol.append('cells', 'a', 'f:n', '7'); }
step swap2 { SELECT widecol.check_and_put('t', 'a', 'f:n', '10', 'f:n', '12'); }
step double2 { UPDATE t SET n = n * 2; }
step delete_newest2 { DELETE FROM cells WHERE version = 1; }
step delete_key2 { DELETE FROM keys; }
step commit2 { COMMIT; }
step read2 { SELECT k, value, version FROM cells ORDER BY k, version; }

# At one timestamp, the put that commits last stays.
permutation put1 put2 commit1 read2
permutation begin2 put1 put2 commit1 commit2 read2

# A delete removes the puts committed before it, and none committed after it.
permutation put1 delete2 commit1 read2
permutation delete1 put2 commit1 read2
permutation begin2 put2 delete1 commit2 commit1 read2
permutation delete_range1 put2 commit1 read2
permutation repeatable2 read2 put1 commit1 delete2 commit2 read2

# No put lands between a read and its write.
permutation increment1 insert2 commit1 read2

# Every kind of write that reads waits for every other, through either table.
permutation increment1 increment2 commit1 read2
permutation increment1 double2 commit1 read2
permutation update1 increment2 commit1 read2
permutation update1 double2 commit1 read2
permutation increment1 delete_key2 commit1 read2
permutation increment1 append2 commit1 read2
permutation swap1 swap2 commit1 read2
permutation delete1 increment2 commit1 read2
permutation delete_range1 double2 commit1 read2

# The write is stamped after a version that arrived while it waited.
permutation delete1 put_future1 double2 commit1 read2

# A version that has stopped being the newest no longer matches.
permutation increment1 delete_newest2 commit1 read2

# A plain put counts as a concurrent update.
permutation repeatable2 read2 put1 commit1 increment2 commit2 read2
permutation repeatable2 read2 put1 commit1 swap2 commit2 read2
permutation repeatable2 read2 put1 commit1 double2 commit2 read2

# SERIALIZABLE refuses a put over another that its transaction's read missed, but not a blind one.
permutation serializable1 serializable2 read2 insert1 commit1 insert2 commit2 read2
permutation serializable1 serializable2 insert1 insert2 commit1 commit2 read2
