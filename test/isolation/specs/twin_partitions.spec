# Rechecks under READ COMMITTED across partitions of both kinds, and under each way of joining.
#
# With widecol_test.ordinary = on, every partition is an ordinary table, with the same output.

setup
{
	CREATE TABLE t (k int, n int) PARTITION BY RANGE (k);
	CREATE TABLE t0 PARTITION OF t FOR VALUES FROM (0) TO (10);
	DO $$ BEGIN
		IF current_setting('widecol_test.ordinary', true) = 'on' THEN
			CREATE TABLE t1 (k int, n int);
			CREATE TABLE t2 (n int, k int);
		ELSE
			CREATE FOREIGN TABLE t1 (k int, n int) SERVER widecol;
			CREATE FOREIGN TABLE t2 (n int, k int) SERVER widecol OPTIONS (key 'k');
		END IF;
	END $$;
	ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (10) TO (20);
	ALTER TABLE t ATTACH PARTITION t2 FOR VALUES FROM (20) TO (30);
	INSERT INTO t SELECT k, 1 FROM generate_series(0, 25, 5) k;
	CREATE TABLE wanted AS SELECT k, k * 100 AS amount FROM generate_series(0, 20, 10) k;
	CREATE FUNCTION join_by(method text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
		PERFORM set_config('enable_' || m, (m = method)::text, false)
		FROM unnest(ARRAY['nestloop', 'hashjoin', 'mergejoin']) m;
	END $$;
}

teardown { DROP TABLE t, wanted; DROP FUNCTION join_by; }

session s1
setup { BEGIN; }
step add1 { UPDATE t SET n = n + 1 WHERE k <> 15; }
step add_last1 { UPDATE t SET n = n + 1 WHERE k = 20; }
step delete1 { DELETE FROM t WHERE k = 10; }
step commit1 { COMMIT; }

session s2
step nestloop2 { DO $$ BEGIN PERFORM join_by('nestloop'); END $$; }
step hashjoin2 { DO $$ BEGIN PERFORM join_by('hashjoin'); END $$; }
step mergejoin2 { DO $$ BEGIN PERFORM join_by('mergejoin'); END $$; }
step update2 {
	WITH u AS (UPDATE t SET n = n * 10 WHERE k > 0 RETURNING tableoid::regclass, *)
	SELECT * FROM u ORDER BY k;
}
step delete2 { DELETE FROM t WHERE n = 1; }
step join2 { UPDATE t SET n = n + amount FROM wanted w WHERE w.k = t.k; }
step self_join2 { UPDATE t SET n = t.n * 10 + o.n FROM t o WHERE o.k = t.k + 5; }
step lock2 {
	SELECT t.tableoid::regclass, * FROM t JOIN wanted USING (k) ORDER BY k FOR UPDATE OF t;
}
step prepare2 {
	SET plan_cache_mode = force_generic_plan;
	PREPARE p (int) AS UPDATE t SET n = n * 10 WHERE k = $1 RETURNING *;
}
step execute2 { EXECUTE p(20); }
step read2 { SELECT array_agg(n ORDER BY k) FROM t; }
teardown { RESET ALL; DEALLOCATE ALL; }

permutation add1 update2 commit1
permutation add1 delete2 commit1 read2
permutation prepare2 add_last1 execute2 commit1
permutation nestloop2 add1 delete1 join2 commit1 read2
permutation hashjoin2 add1 delete1 join2 commit1 read2
permutation mergejoin2 add1 delete1 join2 commit1 read2
permutation nestloop2 add1 self_join2 commit1 read2
permutation hashjoin2 add1 self_join2 commit1 read2
permutation mergejoin2 add1 self_join2 commit1 read2
permutation nestloop2 add_last1 delete1 lock2 commit1
permutation hashjoin2 add_last1 delete1 lock2 commit1
permutation mergejoin2 add_last1 delete1 lock2 commit1
