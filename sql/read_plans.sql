-- EXPLAIN, estimates, ANALYZE, partitions and parallel scans.
CREATE SCHEMA read_plans;
SET search_path = read_plans;
\set ECHO none
\i sql/include/read.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
SET max_parallel_workers_per_gather = 0;

CREATE FOREIGN TABLE items (k int, colour text, n int OPTIONS (column 'g:n'))
SERVER widecol OPTIONS (families 'f, g');
CREATE FOREIGN TABLE cells (k int, family text, qualifier text, ts bigint, value text, version int)
SERVER widecol OPTIONS (layout 'cells', source 'items');
INSERT INTO items SELECT n, CASE WHEN n % 10 = 0 THEN 'red' ELSE 'grey' END, n FROM generate_series(1, 40000) n;
SELECT widecol.flush('items');
CREATE TABLE picks AS SELECT n * 1000 AS id, 0::bigint AS at FROM generate_series(1, 5) n;
ANALYZE picks;

EXPLAIN (COSTS OFF, VERBOSE) SELECT n FROM items WHERE k > 5 AND colour = 'red' ORDER BY k DESC;
EXPLAIN (COSTS OFF) SELECT * FROM cells WHERE k = 1 AND qualifier LIKE 'c%' AND ts < 5 ORDER BY family, qualifier DESC;
EXPLAIN (COSTS OFF) SELECT * FROM
    (SELECT i.n FROM picks p JOIN items i ON i.k IN (p.id, p.id + 1) LIMIT 1) s WHERE n > 0;
EXPLAIN (COSTS OFF) SELECT * FROM picks p LEFT JOIN LATERAL
    (SELECT * FROM widecol.as_of(NULL::items, p.at) f WHERE f.k = p.id) x ON true;
CREATE FUNCTION counts(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE 'EXPLAIN ANALYZE ' || query LOOP
        CONTINUE WHEN line !~ '^  (Seeks|Files|Blocks|Cells|Value)';
        RETURN NEXT line;
    END LOOP;
END $$;
SELECT counts('SELECT n FROM items WHERE k IN (7, -7) AND n > 0');

-- Estimates are within a factor of two before any ANALYZE.
CREATE FUNCTION estimates(VARIADIC queries text[]) RETURNS TABLE (query text, close boolean)
LANGUAGE sql AS $$
    SELECT q, (p -> 'Plan Rows')::numeric / (p -> 'Actual Rows')::numeric BETWEEN 0.5 AND 2
    FROM unnest(queries) q, plan_of(q, 'ANALYZE') p
$$;
SELECT * FROM estimates('TABLE items', 'TABLE cells', 'SELECT FROM items WHERE k = 5',
    'SELECT FROM items WHERE k IN (1, 2, 3)', 'SELECT FROM cells WHERE k = 5',
    $$SELECT FROM cells WHERE family = 'g'$$, 'SELECT FROM cells WHERE version = 1',
    'SELECT FROM picks JOIN items ON k = id', 'SELECT FROM items a JOIN items b USING (k)',
    $$SELECT FROM widecol.scan('items')$$, 'SELECT FROM widecol.as_of(NULL::items, 9000000000000000)');

-- The planner hooks leave other tables alone.
CREATE INDEX ON picks USING brin (id);
SELECT count(*) FROM picks WHERE id < 2500;

-- ANALYZE reads all of a small table, and its count is scaled as the table grows.
ANALYZE items;
SELECT reltuples FROM pg_class WHERE oid = 'items'::regclass;
SELECT n_distinct, correlation FROM pg_stats WHERE schemaname = 'read_plans' AND tablename = 'items' AND attname = 'k';
SELECT * FROM estimates($$SELECT FROM items WHERE colour = 'red'$$, 'SELECT FROM items WHERE k < 2000');
INSERT INTO items SELECT n, 'grey', n FROM generate_series(40001, 120000) n;
SELECT * FROM estimates('TABLE items');
SELECT widecol.flush('items');

-- It samples a table that is large for the statistics target.
SET default_statistics_target = 10;
ANALYZE cells;
SELECT reltuples BETWEEN 120000 AND 480000 FROM pg_class WHERE oid = 'cells'::regclass;
SELECT n_distinct FROM pg_stats WHERE schemaname = 'read_plans' AND tablename = 'cells' AND attname = 'family';

-- One row that holds most of the cells cannot be cut into ranges, and is neither missed nor multiplied.
CREATE FOREIGN TABLE skewed (k int, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells');
INSERT INTO skewed SELECT least(n, 10000), 'f', n, 1, n FROM generate_series(1, 100000) n;
SELECT widecol.flush('skewed');
ANALYZE skewed;
SELECT reltuples BETWEEN 90000 AND 125000 FROM pg_class WHERE oid = 'skewed'::regclass;
RESET default_statistics_target;

-- Wide rows make the sample smaller, and the count stays right.
CREATE FOREIGN TABLE blobs (k int, v text) SERVER widecol;
ANALYZE blobs;
INSERT INTO blobs SELECT n, repeat('x', 100000) FROM generate_series(1, 40) n;
SET maintenance_work_mem = '1MB';
ANALYZE blobs;
SELECT reltuples, array_length(histogram_bounds, 1) AS sampled FROM pg_class c, pg_stats
WHERE c.oid = 'blobs'::regclass AND (schemaname, tablename, attname) = ('read_plans', 'blobs', 'k');
RESET maintenance_work_mem;

-- Partitions, an empty one among them, keep their order and take join parameters.
CREATE TABLE parted (k int, v int) PARTITION BY RANGE (k);
CREATE FOREIGN TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (3000) SERVER widecol;
CREATE FOREIGN TABLE high PARTITION OF parted FOR VALUES FROM (3000) TO (9000) SERVER widecol;
CREATE FOREIGN TABLE unused PARTITION OF parted FOR VALUES FROM (9000) TO (9999) SERVER widecol;
INSERT INTO parted SELECT n, n FROM generate_series(0, 8999) n;
EXPLAIN (COSTS OFF) SELECT * FROM parted WHERE k < 3002 ORDER BY k DESC LIMIT 4;
SELECT * FROM parted WHERE k < 3002 ORDER BY k DESC LIMIT 4;
SELECT total(plan_of('SELECT * FROM picks JOIN parted ON k = id', 'ANALYZE'), 'Seeks');
ANALYZE parted;
SELECT reltuples FROM pg_class WHERE oid = 'parted'::regclass;

-- Parallel scans. Without the leader, the workers must do it all.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
EXPLAIN (COSTS OFF) SELECT count(*), sum(n) FROM items WHERE k > 100;
SELECT count(*), sum(n) FROM items WHERE k > 100;
SELECT count(*), count(DISTINCT k) FROM cells WHERE qualifier = 'n';
SELECT total(p, 'Workers Launched') > 0, total(p, 'Cells Read'), total(p, 'Seeks') > 2
FROM plan_of('SELECT count(k) FROM cells', 'ANALYZE') p;
EXPLAIN (COSTS OFF) SELECT k FROM items WHERE n % 20000 = 0 ORDER BY k DESC;
SELECT k FROM items WHERE n % 20000 = 0 ORDER BY k DESC;
SET enable_material = off;
SELECT id, c FROM picks LEFT JOIN (SELECT count(*) FROM parted WHERE v % 2 = 0) s (c) ON id > 0 ORDER BY id;
RESET enable_material;

-- Workers cannot see a transaction's own writes, even under a plan made before them.
PREPARE counted AS SELECT count(k) FROM items;
PREPARE joined AS SELECT count(i.n) FROM parted p JOIN items i ON i.k = -p.k;
EXECUTE counted;
EXECUTE joined;
BEGIN;
INSERT INTO items VALUES (-1, 'new', 1);
EXECUTE counted;
EXECUTE joined;
SELECT total(plan_of('EXECUTE counted', 'ANALYZE'), 'Workers Launched');
COMMIT;
SELECT total(plan_of('EXECUTE counted', 'ANALYZE'), 'Workers Launched') > 0;
EXECUTE counted;

SET client_min_messages = warning;
DROP SCHEMA read_plans CASCADE;
