-- Pushing a condition down never changes an answer. Each query also runs on an ordinary twin.
CREATE SCHEMA read_pushdown;
SET search_path = read_pushdown;
\set ECHO none
\i sql/include/read.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;

CREATE FUNCTION agreed(query text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(a, ' ') FROM answer(query, '{twin,memory,files,both}') a);

CREATE FUNCTION keys(tbl text, VARIADIC conditions text[])
RETURNS TABLE (condition text, pushed text, keys text) LANGUAGE sql AS $$
    SELECT c, CASE WHEN plan_of(format('SELECT FROM %s_both WHERE %s', tbl, c))::text LIKE '%Pushed Down%'
                   THEN 'pushed' ELSE 'local' END,
           agreed(format('SELECT k FROM %s@ WHERE %s ORDER BY k, v', tbl, c))
    FROM unnest(conditions) c
$$;

CREATE PROCEDURE make(name text, key text, VARIADIC keys text[]) LANGUAGE plpgsql AS $$
DECLARE
    source text := format('SELECT k::%s, n FROM unnest(%L::text[]) WITH ORDINALITY u (k, n)', key, keys);
BEGIN
    EXECUTE format('CREATE TABLE %s_twin (k %s, v int); INSERT INTO %1$s_twin %3$s', name, key, source);
    CALL create_triplets(name, format('k %s, v int', key));
    CALL fill_triplets(name, format('INSERT INTO %s@ %s WHERE n %% 2 = 0', name, source),
                       format('INSERT INTO %s@ %s WHERE n %% 2 = 1', name, source));
END $$;

-- Byte order is the order of no linguistic collation, and bytes decide no case-blind equality.
CREATE COLLATION icu (provider = icu, locale = 'und');
CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CALL make('plain', 'text', 'a', 'A', 'ab', 'Ab', 'b', 'B', 'é', 'z');
CALL make('icu', 'text COLLATE icu', 'a', 'A', 'ab', 'Ab', 'b', 'B', 'é', 'z');
CALL make('blind', 'text COLLATE blind', 'a', 'A', 'ab', 'Ab', 'b', 'B', 'é', 'z');
SELECT * FROM keys('plain', $$k > 'b'$$, $$k > 'b' COLLATE icu$$, $$k = 'a' COLLATE blind$$,
    $$k ILIKE 'a%'$$, $$'b' >= k$$);
SELECT * FROM keys('icu', $$k > 'b'$$, $$k > 'b' COLLATE "C"$$, $$k = 'A'$$, $$k LIKE 'a%'$$,
    $$starts_with(k, 'A')$$, $$(k, v) > ('b', 0)$$);
SELECT * FROM keys('blind', $$k = 'a'$$, $$k IN ('AB', 'Z')$$, $$k < 'b'$$, $$k COLLATE "C" = 'a'$$);
SELECT agreed('SELECT k FROM icu@ ORDER BY k LIMIT 3');
SELECT agreed('SELECT k FROM icu@ ORDER BY k COLLATE "C" DESC LIMIT 3');
SELECT agreed('SELECT k FROM plain@ ORDER BY k COLLATE icu DESC LIMIT 3');
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT agreed('SELECT count(*) FROM icu@ a JOIN icu@ b USING (k)');
SELECT agreed('SELECT count(*) FROM blind@ a JOIN blind@ b USING (k)');
RESET enable_nestloop;
SET enable_mergejoin = off;
SELECT agreed('SELECT count(*) FROM blind@ a JOIN blind@ b USING (k)');
RESET enable_hashjoin;
RESET enable_mergejoin;

-- LIKE and its escapes.
CALL make('marks', 'text', 'a', 'a%', 'a%b', 'a_', 'a\', 'a\b', 'ab', 'a!', '%');
SELECT * FROM keys('marks', $$k LIKE 'a\%'$$, $$k LIKE 'a\%%'$$, $$k LIKE 'a\_'$$, $$k LIKE 'a_'$$,
    $$k LIKE 'a\\%'$$, $$k LIKE 'a\b'$$, $$k LIKE 'a!%' ESCAPE '!'$$, $$k LIKE 'a\%' ESCAPE ''$$,
    $$k LIKE '%b'$$, $$k LIKE ''$$, $$k NOT LIKE 'a%'$$, $$'a!' LIKE k || '%'$$, $$starts_with(k, 'a%')$$,
    $$starts_with('a%b', k)$$, $$starts_with(k, '')$$, $$k LIKE ANY ('{ab,a_b,NULL}')$$);

-- A bound of another type keeps its value.
CALL make('ints', 'integer', '-2147483648', '-1', '0', '1', '2', '3', '2147483647');
SELECT * FROM keys('ints', 'k = 4294967297', 'k < 4294967297', 'k > 4294967297', 'k >= -4294967295',
    'k > 2147483647', 'k < -2147483648', 'k > 9223372036854775807', 'k <= 1::smallint', 'k > 1.5',
    'k IN (1, 4294967298)', 'k::oid > 3');

-- Lists, NULLs and contradictions.
SELECT * FROM keys('ints', 'k IN (3, NULL, 1, 3, 1)', 'k NOT IN (1, NULL)', 'k = ANY ((SELECT NULL)::int[])',
    $$k = ANY ('{}')$$, $$k = ANY ('{{1,2},{2,7}}')$$, $$k <> ANY ('{1,2}')$$, $$k <> ALL ('{1,2}')$$,
    $$k > ANY ('{2,NULL,1}')$$, $$k > ALL ('{2,1}')$$, 'k = (SELECT NULL::int)', 'k > 2 AND k < 1',
    'k > 1 AND k < 2', 'k >= 1 AND k <= 1', 'k IN (1, 2) AND k IN (0, 3)', 'k < 1 OR k <= 2 OR k = 0',
    'k = 1 OR v = 1', 'k = v - 3', 'k = (random() * 0)::int');

-- Local times do not compare in order where the clocks jump: 02:30 counts as 03:30.
SET TimeZone = 'America/New_York';
CALL make('times', 'timestamp', '-infinity', '2026-03-08', '2026-03-08 02:30', '2026-03-08 03:00',
    '2026-03-08 03:30', 'infinity');
SELECT * FROM keys('times', $$k > timestamptz '2026-03-08 07:15Z'$$, $$k = timestamptz '2026-03-08 07:30Z'$$,
    $$k <= date '2026-03-08'$$, $$k > date '300000-01-01'$$, $$k = date 'infinity'$$,
    $$k <= timestamptz '-infinity'$$);

-- A timestamp column as a time.
CREATE FOREIGN TABLE events (k text, family text, qualifier text, ts timestamptz, value text)
SERVER widecol OPTIONS (layout 'cells', versions 'all');
INSERT INTO events SELECT 'k', 'f', 'q', timestamptz '2026-01-01' + n * interval '12 hours', n
FROM generate_series(0, 4) n;
SELECT c, rows_of('SELECT value FROM events WHERE ' || c)
FROM (VALUES ($$ts >= '2026-01-02'$$), ($$ts > date '2026-01-02'$$), ($$ts <= timestamp '2026-01-01 12:00'$$),
             ($$ts < 'infinity'$$), ($$ts > '-infinity'$$), ($$ts >= 'infinity'$$),
             ($$ts IN ('2026-01-01', '2026-01-03')$$)) v (c);

-- A generic plan takes new parameters each time.
SET plan_cache_mode = force_generic_plan;
PREPARE lookup (bigint, int[]) AS SELECT array_agg(k) FROM ints_both WHERE k > $1 AND k = ANY ($2);
EXECUTE lookup(0, '{3,1,0}');
EXECUTE lookup(1, '{3,1,2}');
EXECUTE lookup(NULL, '{1}');
EXECUTE lookup(0, NULL);
EXECUTE lookup(-4294967297, '{-1}');
EXPLAIN (COSTS OFF) EXECUTE lookup(0, '{1}');
RESET plan_cache_mode;
DO $$
BEGIN
    FOR i IN 0..19 LOOP
        ASSERT (SELECT v FROM ints_both WHERE k = i % 4) = i % 4 + 3;
    END LOOP;
END $$;

-- EXPLAIN evaluates nothing.
CREATE FUNCTION fail() RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE 'evaluated'; END$$;
SELECT has_node(plan_of('SELECT * FROM ints_both WHERE k = (SELECT fail())'), 'Foreign Scan'),
       has_node(plan_of('SELECT * FROM widecol.as_of(NULL::ints_both, (SELECT fail()))'), 'Custom Scan');

-- A rescan starts afresh, also from the middle of the last one, and leaves no memory behind.
SELECT agreed('SELECT n, (SELECT k FROM ints@ WHERE k > n ORDER BY k LIMIT 1) FROM unnest(ARRAY[2, 0, NULL, 0, -5]) n');
CREATE FUNCTION executor_bytes() RETURNS numeric LANGUAGE sql VOLATILE
AS 'SELECT sum(total_bytes) FROM pg_backend_memory_contexts';
SELECT max(bytes) - min(bytes) < 65536, sum(found)
FROM (SELECT CASE WHEN n % 10000 = 0 THEN executor_bytes() END AS bytes,
             (SELECT count(*) FROM ints_both WHERE k IN (n % 4, 7)) +
             (SELECT count(*) FROM widecol.as_of(NULL::ints_both, 9000000000000000 + n) WHERE k = n % 4) +
             (SELECT count(*) FROM widecol.get('ints_both', (n % 4)::text, '{f:v}')) AS found
      FROM generate_series(1, 40000) n) s;

-- LIMIT comes after local filters, and ties are kept.
SELECT agreed('SELECT k FROM ints@ WHERE v % 2 = 0 ORDER BY k DESC LIMIT 2');
CALL create_triplets('ties', 'k int, n int, v int', $$key 'k, n'$$);
CALL fill_triplets('ties', 'INSERT INTO ties@ VALUES (1, 1), (2, 2), (3, 1)', 'INSERT INTO ties@ VALUES (2, 1), (2, 3)');
SELECT answer('SELECT k, n FROM ties@ ORDER BY k DESC FETCH FIRST 2 ROWS WITH TIES');

-- A dropped column, whole rows, system columns, and an expression from an outer join's inner side.
CREATE FOREIGN TABLE altered (k int, gone text, v int) SERVER widecol;
INSERT INTO altered VALUES (1, 'x', 10), (2, 'y', NULL);
ALTER FOREIGN TABLE altered DROP COLUMN gone;
SELECT a, tableoid::regclass FROM altered a;
SELECT agreed('SELECT n, i.v FROM unnest(ARRAY[1, 2]) n LEFT JOIN (SELECT k, 3 AS x FROM ints_twin) s ON s.k = n * 2
               LEFT JOIN ints@ i ON i.k = s.x ORDER BY n');

SET client_min_messages = warning;
DROP SCHEMA read_pushdown CASCADE;
