-- Conditions and limits save work, by the counts of EXPLAIN ANALYZE.
CREATE SCHEMA read_seeks;
SET search_path = read_seeks;
\set ECHO none
\i sql/include/read.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
SET max_parallel_workers_per_gather = 0;

-- Runs a query on each triplet, with its arguments as constants and as parameters of a generic
-- plan. Every run must return the same number of rows, and read no more cells than allowed.
CREATE FUNCTION seeks(allowed int, query text, arguments text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    place text;
    mode text;
    plan jsonb;
    returned numeric[];
BEGIN
    FOREACH place IN ARRAY '{memory,files,both}'::text[] LOOP
        EXECUTE 'PREPARE probe AS ' || replace(query, '@', '_' || place);
        FOREACH mode IN ARRAY '{force_custom_plan,force_generic_plan}'::text[] LOOP
            PERFORM set_config('plan_cache_mode', mode, true);
            plan := plan_of(concat('EXECUTE probe', '(' || arguments || ')'), 'ANALYZE');
            returned := returned || (plan -> 'Actual Rows')::numeric;
            IF (total(plan, 'Cells Read') <= allowed AND returned[1] = ALL (returned)) IS NOT TRUE THEN
                DEALLOCATE probe;
                RETURN format('%s, %s: %s', place, mode, jsonb_pretty(plan));
            END IF;
        END LOOP;
        DEALLOCATE probe;
    END LOOP;
    RETURN returned[1]::int || ' rows';
END $$;

-- 10,000 rows of two cells.
CALL create_triplets('items', $$k text, a int, b text OPTIONS (column 'g:b'), at bigint OPTIONS (field 'ts')$$,
    $$families 'f, g'$$);
CALL fill_triplets('items',
    $$INSERT INTO items@ SELECT to_char(n, 'FM0000'), n, 'x', 10 FROM generate_series(0, 9999, 2) n$$,
    $$INSERT INTO items@ SELECT to_char(n, 'FM0000'), n, 'y', 20 FROM generate_series(1, 9999, 2) n$$);
SELECT total(plan_of('SELECT * FROM items_both', 'ANALYZE'), 'Cells Read');

-- Keys.
SELECT seeks(10, 'SELECT * FROM items@ WHERE k = $1', $$'5000'$$);
SELECT seeks(40, 'SELECT * FROM items@ WHERE k >= $1 AND k < $2', $$'5000', '5010'$$);
SELECT seeks(30, 'SELECT * FROM items@ WHERE k = ANY ($1)', $$'{9000,0007,5000}'$$);
SELECT seeks(40, 'SELECT * FROM items@ WHERE k = $1 OR k > $2', $$'0007', '9995'$$);
SELECT seeks(40, 'SELECT * FROM items@ WHERE k LIKE $1', $$'500%'$$);
SELECT seeks(40, 'SELECT * FROM items@ WHERE starts_with(k, $1)', $$'500'$$);
SELECT seeks(0, 'SELECT * FROM items@ WHERE k > $1 AND k < $2', $$'6', '5'$$);

-- Order, limits and joins.
SELECT seeks(40, 'SELECT * FROM items@ ORDER BY k LIMIT $1', '5');
SELECT seeks(40, 'SELECT * FROM items@ WHERE k < $1 ORDER BY k DESC LIMIT 5', $$'5000'$$);
SELECT seeks(20, 'SELECT min(k), max(k) FROM items@');
CREATE TABLE labels AS SELECT to_char(n * 1001, 'FM0000') AS id, 15::bigint AS at FROM generate_series(1, 5) n;
ANALYZE labels;
SELECT seeks(50, 'SELECT * FROM labels l JOIN items@ i ON i.k = l.id');
SELECT seeks(50, 'SELECT * FROM labels l LEFT JOIN LATERAL
    (SELECT * FROM widecol.as_of(NULL::items@, l.at) f WHERE f.k = l.id) x ON true');
SELECT has_node(p, 'Merge Join'), has_node(p, 'Sort')
FROM plan_of('SELECT * FROM items_files a JOIN items_both b USING (k)') p;

-- Functions in FROM stream, and take conditions.
SELECT seeks(30, $$SELECT * FROM widecol.scan('items@') LIMIT 10$$);
SELECT seeks(10, $$SELECT * FROM widecol.scan('items@') WHERE row_key = $1$$, $$'5000'$$);
SELECT seeks(30, 'SELECT * FROM widecol.as_of(NULL::items@, $1) ORDER BY k DESC LIMIT 3', '30');

-- Only the families and values that are needed.
SELECT seeks(10000, 'SELECT a FROM items@ WHERE a >= $1', '9990');
SELECT total(plan_of('SELECT k, at FROM items_files', 'ANALYZE'), 'Value Pages Read'),
       total(plan_of('SELECT b FROM items_files', 'ANALYZE'), 'Value Pages Read') <
       total(plan_of('SELECT a, b FROM items_files', 'ANALYZE'), 'Value Pages Read');

-- Composite keys: 10 devices of 2,000 days.
CALL create_triplets('readings', 'device int, day date, v int', $$key 'device, day DESC'$$);
CALL fill_triplets('readings',
    $$INSERT INTO readings@ SELECT d, date '2020-01-01' + n, n FROM generate_series(1, 10) d, generate_series(0, 1999, 2) n$$,
    $$INSERT INTO readings@ SELECT d, date '2020-01-01' + n, n FROM generate_series(1, 10) d, generate_series(1, 1999, 2) n$$);
SELECT seeks(2010, 'SELECT * FROM readings@ WHERE device = $1', '3');
SELECT seeks(20, 'SELECT * FROM readings@ WHERE device = ANY ($1) AND day = $2', $$'{3,5}', '2021-01-01'$$);
SELECT seeks(20, 'SELECT * FROM readings@ WHERE device = $1 AND day < $2::timestamp', $$3, '2020-01-05'$$);
SELECT seeks(20, 'SELECT * FROM readings@ WHERE device = $1 ORDER BY day DESC LIMIT 5', '3');
SELECT seeks(20, 'SELECT * FROM readings@ WHERE device = $1 ORDER BY day LIMIT 5', '3');
SELECT seeks(250, 'SELECT * FROM readings@ WHERE day = $1', $$'2022-01-01'$$);
SELECT seeks(250, 'SELECT * FROM readings@ WHERE device > $1 AND day BETWEEN $2 AND $3 ORDER BY device DESC, day',
    $$2, '2022-01-01', '2022-01-03'$$);
CALL create_triplets('pages', 'a int, b int, c int, v int', $$key 'a, b, c'$$);
CALL fill_triplets('pages', 'INSERT INTO pages@ SELECT 1, 1, n, n FROM generate_series(1, 2000) n',
    'INSERT INTO pages@ SELECT 1, 2, n, n FROM generate_series(1, 2000) n');
SELECT seeks(20, 'SELECT * FROM pages@ WHERE (a, b, c) > ($1, $2, $3) ORDER BY a, b, c LIMIT 5', '1, 1, 1998');
SELECT seeks(20, 'SELECT * FROM pages@ WHERE (b, c) < ($2, $3) AND a = $1 ORDER BY b DESC, c DESC LIMIT 5', '1, 2, 3');

-- One row of 20,000 columns, and one column of 5,000 versions.
CALL create_triplets('wide', 'k text, family text, qualifier text, ts bigint, value text, version int',
    $$layout 'cells', families 'h, m, s', versions 'all'$$);
CALL fill_triplets('wide',
    $$INSERT INTO wide@ SELECT 'u', 'm', to_char(n, 'FM00000'), 1, n FROM generate_series(0, 19999, 2) n;
      INSERT INTO wide@ SELECT 'u', 'h', 'q', n, n FROM generate_series(1, 2500) n$$,
    $$INSERT INTO wide@ SELECT 'u', 'm', to_char(n, 'FM00000'), 1, n FROM generate_series(1, 19999, 2) n;
      INSERT INTO wide@ SELECT 'u', 'h', 'q', n, n FROM generate_series(2501, 5000) n;
      INSERT INTO wide@ VALUES ('u', 's', 'q', 1, 'x')$$);
SELECT seeks(5, 'SELECT * FROM wide@ WHERE family = $1', $$'s'$$);
SELECT seeks(20, 'SELECT * FROM wide@ WHERE qualifier = $1', $$'12345'$$);
SELECT seeks(40, 'SELECT * FROM wide@ WHERE qualifier BETWEEN $1 AND $2', $$'12345', '12354'$$);
SELECT seeks(40, 'SELECT * FROM wide@ WHERE qualifier LIKE $1', $$'1234%'$$);
SELECT seeks(120, $$SELECT * FROM wide@ WHERE k = $1 AND family = 'm' AND qualifier < $2
    ORDER BY qualifier DESC LIMIT 50$$, $$'u', '15000'$$);
SELECT seeks(40, $$SELECT * FROM wide@ WHERE family = 'h' AND version <= $1$$, '2');
SELECT seeks(40, $$SELECT ts, value FROM wide@ WHERE family = 'h' AND ts > $1$$, '4990');
SELECT seeks(40, $$SELECT * FROM wide@ WHERE k = $1 AND family = 'h' AND qualifier = 'q' ORDER BY ts DESC LIMIT 3$$, $$'u'$$);
SELECT seeks(40, $$SELECT * FROM widecol.versions('wide@', $1::text, 'h:q') LIMIT 3$$, $$'u'$$);

-- Files and blocks outside the time range stay unread.
CREATE FOREIGN TABLE log (k int, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells');
INSERT INTO log SELECT n, 'f', 'q', n, n FROM generate_series(1, 50000) n;
SELECT widecol.flush('log');
SELECT (p -> 'Actual Rows')::numeric::int, total(p, 'Cells Read') < 10000, total(p, 'Blocks Skipped') > 0
FROM plan_of('SELECT * FROM log WHERE ts BETWEEN 48000 AND 48009', 'ANALYZE') p;
SELECT total(p, 'Files Read'), total(p, 'Files Skipped'), total(p, 'Blocks Read')
FROM plan_of('SELECT * FROM log WHERE ts > 50000', 'ANALYZE') p;

-- So do newer ones, where they cannot push an older version out.
CREATE FOREIGN TABLE archive (k int, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', versions 'all');
INSERT INTO archive TABLE log;
SELECT widecol.flush('archive');
SELECT (p -> 'Actual Rows')::numeric::int, total(p, 'Cells Read') < 10000
FROM plan_of('SELECT * FROM archive WHERE ts BETWEEN 2000 AND 2009', 'ANALYZE') p;

SET client_min_messages = warning;
DROP SCHEMA read_seeks CASCADE;
