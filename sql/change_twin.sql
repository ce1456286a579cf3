-- Seeded changes leave a widecol table equal to an ordinary twin, and return the same rows.
CREATE SCHEMA change_twin;
SET search_path = change_twin;
SET widecol.write_buffer = '64kB';
SELECT FROM setseed(0.25);

CREATE TABLE rows_twin (a int, b text, n int, s text, more jsonb, PRIMARY KEY (a, b));
CREATE FOREIGN TABLE rows (
    a int, b text, n int OPTIONS (column 'f:n'), s text OPTIONS (column 'g:s'),
    more jsonb OPTIONS (family 'f')
) SERVER widecol OPTIONS (key 'a, b DESC', versions '2');
CREATE TABLE cells_twin (
    a int, family text, qualifier text, ts bigint, value text, PRIMARY KEY (a, family, qualifier, ts)
);
CREATE FOREIGN TABLE cells (a int, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', families 'f, g', versions '8');

-- @ is the table, and $1 to $3 are random numbers below 40.
CREATE TABLE changes (tbl text, statement text);
INSERT INTO changes VALUES
    ('rows', $$INSERT INTO @ AS t SELECT (i * $1) % 40, chr(97 + i % 3), nullif(i % 5, $2 % 5),
        nullif(repeat('s', $3 * 40), '') FROM generate_series(1, $2) i ON CONFLICT DO NOTHING$$),
    ('rows', $$INSERT INTO @ AS t SELECT a + 1, b, n, s, more FROM @ WHERE a < $1 ON CONFLICT DO NOTHING$$),
    ('rows', $$UPDATE @ t SET n = n + $1 WHERE a BETWEEN $2 AND $3$$),
    ('rows', $$UPDATE @ t SET n = nullif($1 % 3, 0), s = NULL WHERE a % 4 = $2 % 4$$),
    ('rows', $$UPDATE @ t SET s = repeat('t', $1 * 40) WHERE n IS NULL OR a = $2$$),
    ('rows', $$UPDATE @ t SET more = coalesce(more, '{}') || jsonb_build_object($1 % 4, $2::text) WHERE a > $3$$),
    ('rows', $$UPDATE @ t SET more = nullif(more - ($1 % 4)::text, '{}') WHERE a > $2$$),
    ('rows', $$UPDATE @ t SET n = o.n FROM @ o WHERE o.a = t.a + $1 % 3 AND o.b = t.b$$),
    ('rows', $$UPDATE @ t SET n = $1 % 2 FROM @ o WHERE o.a = t.a AND o.a < $2$$),
    ('rows', $$DELETE FROM @ t WHERE a IN ($1, $2, $3) AND b <> 'b'$$),
    ('rows', $$DELETE FROM @ t USING @ o WHERE o.a = t.a + 1 AND o.n = $1 % 5$$),
    ('rows', $$DELETE FROM @ t WHERE (a, b) IN (SELECT a, b FROM @ ORDER BY a DESC, b LIMIT $1 % 8 FOR UPDATE)$$),
    ('cells', $$INSERT INTO @ AS t SELECT (i * $1) % 10, chr(102 + i % 2), repeat('q', i % 3), (i + $2) % 8,
        repeat('v', $3 * 40) FROM generate_series(1, $2 * 2) i ON CONFLICT DO NOTHING$$),
    ('cells', $$UPDATE @ t SET value = ts || left(value, $1 * 40) WHERE a = $2 % 10 OR ts = $3 % 8$$),
    ('cells', $$UPDATE @ t SET value = ($1 % 2)::text FROM @ o WHERE (o.a, o.ts) = (t.a, t.ts) AND o.a < $2 % 10$$),
    ('cells', $$DELETE FROM @ t WHERE a = $1 % 10 AND ts < $2 % 8$$),
    ('cells', $$DELETE FROM @ t WHERE qualifier = '' AND ts = $1 % 8$$),
    ('cells', $$DELETE FROM @ t USING @ o WHERE o.a = t.a AND o.ts = t.ts + 1 AND o.a = $1 % 10$$);

-- Runs a query on both tables, and raises unless they give the same rows. Gives their number.
CREATE FUNCTION compare(tbl text, query text, args int[]) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    wrapped text = format('WITH r AS (%s) SELECT array_agg(row ORDER BY row) FROM r', query);
    got text[];
    wanted text[];
BEGIN
    EXECUTE replace(wrapped, '@', tbl) INTO got USING args[1], args[2], args[3];
    EXECUTE replace(wrapped, '@', tbl || '_twin') INTO wanted USING args[1], args[2], args[3];
    IF got IS DISTINCT FROM wanted THEN
        RAISE '% with % gave % instead of %', query, args, got, wanted;
    END IF;
    RETURN coalesce(cardinality(got), 0);
END $$;

-- An empty family column may read as NULL or as an empty object.
CREATE FUNCTION show(t anyelement) RETURNS text LANGUAGE sql
AS $$ SELECT replace(to_jsonb(t)::text, '{}', 'null') $$;

CREATE PROCEDURE run(steps int, OUT every_kind_changed_rows boolean) LANGUAGE plpgsql AS $$
DECLARE
    change changes;
    dice float8;
    effective text[];
BEGIN
    FOR i IN 1 .. steps LOOP
        SELECT * INTO change FROM changes ORDER BY random() LIMIT 1;
        dice = random();
        BEGIN
            IF compare(change.tbl, change.statement || ' RETURNING show(t) AS row',
                       ARRAY(SELECT floor(random() * 40)::int FROM generate_series(1, 3))) > 0 THEN
                effective = effective || change.statement;
            END IF;
            IF dice < 0.1 THEN RAISE no_data_found; END IF;
        EXCEPTION WHEN no_data_found THEN
        END;
        IF dice > 0.97 THEN ROLLBACK; ELSIF dice > 0.7 THEN COMMIT; END IF;
        IF dice BETWEEN 0.7 AND 0.78 THEN PERFORM widecol.flush(change.tbl); END IF;
        IF dice BETWEEN 0.78 AND 0.8 THEN PERFORM widecol.compact(change.tbl); END IF;
        PERFORM compare(change.tbl, 'SELECT show(t) AS row FROM @ t', '{}');
    END LOOP;
    every_kind_changed_rows = effective @> ARRAY(SELECT statement FROM changes);
END $$;
CALL run(600, NULL);

SET client_min_messages = warning;
DROP SCHEMA change_twin CASCADE;
