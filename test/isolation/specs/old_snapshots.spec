# A snapshot and an open cursor keep their answers while the files under them are replaced.

setup
{
	CREATE FOREIGN TABLE t (k text, family text, qualifier text, ts bigint, value text)
	SERVER widecol OPTIONS (layout 'cells', versions '1');
	INSERT INTO t SELECT k, 'f', 'q', 1, 'old' FROM unnest(ARRAY['a', 'b', 'c', 'd']) k;
}

teardown { DROP FOREIGN TABLE t; }

session reader
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step read { SELECT k, ts, value FROM t ORDER BY k; }
step open { BEGIN; DECLARE c CURSOR FOR SELECT k, ts, value FROM t ORDER BY k; FETCH c; }
step fetch { FETCH ALL c; }
step update { UPDATE t SET value = 'mine' WHERE k = 'b'; }
step commit { COMMIT; }

session writer
step change {
	SELECT widecol.put('t', 'a', 'f:q', 'replaced', 1), widecol.put('t', 'b', 'f:q', 'newer', 2),
		widecol.delete('t', 'c'), widecol.delete_prefix('t', 'd'),
		widecol.put('t', 'e', 'f:q', 'added', 1);
}
step begin { BEGIN; }
step rollback { ROLLBACK; }

session keeper
step flush { SELECT widecol.flush('t'); }
step compact { SELECT widecol.compact('t'); }

permutation repeatable read change flush read compact read commit read compact read
permutation flush open change compact fetch commit read

# A conflict is still found after the other write has gone into the files.
permutation repeatable read change compact update commit read

# Uncommitted writes do not get into the files.
permutation begin change flush compact read rollback compact read
