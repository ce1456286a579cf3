-- The generator of read_twin. It applies each change to the widecol table `subject` and to the
-- ordinary table `model`, and runs each query on `subject` and on `twin`, a view of the model.

CREATE COLLATION icu (provider = icu, locale = 'und');

-- The columns that conditions test. The first nkeys are the key; in order, they name one SQL row.
CREATE TYPE field AS (name text, type text, descending boolean);

CREATE FUNCTION chance(p float8) RETURNS boolean LANGUAGE sql RETURN random() < p;

CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text LANGUAGE sql
RETURN choices[1 + floor(random() * cardinality(choices))];

-- Few enough values that rows meet, with each type's edges among them.
CREATE FUNCTION literal(type text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN quote_literal(CASE type
        WHEN 'smallint' THEN pick('-32768', '-1', '0', '1', '2', '255', '256', '257', '32767')
        WHEN 'integer' THEN pick('-2147483648', '-256', '-1', '0', '1', '2', '3', '65535', '2147483647')
        WHEN 'bigint' THEN pick('-9223372036854775808', '-4294967295', '-1', '0', '1', '2', '65537',
                                '4294967297', '9223372036854775807')
        WHEN 'bytea' THEN '\x' || pick('00', '0000', '0001', '00ff', '25', '5c', '7f', '80', '80ff',
                                       'ff', 'ff00', 'ffff')
        WHEN 'uuid' THEN pick('00', '7f', '80', 'ff') || repeat(pick('0', 'f'), 30)
        WHEN 'date' THEN pick('-infinity', '1999-12-31', '2000-01-01', '2026-03-07', '2026-03-08',
                              '2026-03-09', '2026-11-01', '200000-01-01', 'infinity')
        WHEN 'timestamp' THEN pick('-infinity', '1999-12-31 23:59:59.999999', '2000-01-01', '2026-03-08',
                                   '2026-03-08 01:59', '2026-03-08 03:00',
                                   '2026-03-08 03:30', '2026-11-01 01:30', 'infinity')
        WHEN 'timestamptz' THEN pick('-infinity', '2000-01-01 00:00Z', '2026-03-08 05:00Z',
                                     '2026-03-08 07:00Z', '2026-03-08 07:15Z', '2026-03-08 07:30Z',
                                     '2026-11-01 05:30Z', '2026-11-01 06:30Z', 'infinity')
        WHEN 'family' THEN pick('f', 'G', 'g')
        WHEN 'ts' THEN pick('-5', '0', '1', '2', '3', '4', '1000')
        WHEN 'version' THEN pick('0', '1', '1', '2', '3')
        ELSE pick('a', 'A', 'aa', 'ab', 'a%', 'a_', 'a\', 'a b', 'b', 'B', 'é', 'éa', 'z', '阿')
        END) || '::' || CASE type WHEN 'family' THEN 'text' WHEN 'ts' THEN 'bigint'
                                  WHEN 'version' THEN 'integer' ELSE type END;
END $$;

-- A type that the given one has operators with.
CREATE FUNCTION related(type text) RETURNS text LANGUAGE sql
RETURN CASE WHEN chance(0.6) THEN type
            WHEN type IN ('smallint', 'integer', 'bigint', 'ts', 'version')
            THEN pick('smallint', 'integer', 'bigint')
            WHEN type IN ('date', 'timestamp', 'timestamptz')
            THEN pick('date', 'timestamp', 'timestamptz')
            ELSE type END;

-- As a constant, or as a parameter that the planner cannot see.
CREATE FUNCTION argument(type text) RETURNS text LANGUAGE sql
RETURN format(pick('%s', '%s', '%s', '(SELECT %s)'),
              CASE WHEN chance(0.04) THEN 'NULL' || substring(literal(type) FROM '::\w+$')
                   WHEN chance(0.04) AND type IN ('text', 'varchar', 'bytea') THEN '''''::' || type
                   ELSE literal(type) END);

CREATE FUNCTION comparison() RETURNS text LANGUAGE sql RETURN pick('=', '=', '<', '<=', '>', '>=', '<>');

CREATE FUNCTION test(f field) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    type text := related(f.type);
    is_text boolean := f.type IN ('text', 'varchar', 'family');
    name text := f.name || CASE WHEN is_text AND chance(0.1) THEN pick(' COLLATE "C"', ' COLLATE icu')
                                ELSE '' END;
BEGIN
    IF is_text AND chance(0.25) THEN
        RETURN format(pick('%s LIKE %L', '%s LIKE (SELECT %L)', '%s LIKE %L ESCAPE ''b''',
                           'starts_with(%s, %L)', '%s LIKE ANY (ARRAY[%L, ''z%%''])'), name,
                      pick('a%', 'a_', 'a\%', 'a\_%', 'a\\%', 'ab%', 'a', 'A%', '%a', 'é%', '', '\a%', 'g'));
    ELSIF f.type = 'bytea' AND chance(0.2) THEN
        RETURN format('%s LIKE %L::bytea', name, '\x' || pick('0025', 'ff25', '805f', '5c25', '5c5c', '00'));
    END IF;
    RETURN CASE floor(random() * 8)
        WHEN 0 THEN format('%s %s %s', argument(type), comparison(), name)
        WHEN 1 THEN format('%s BETWEEN %s AND %s', name, argument(type), argument(related(f.type)))
        WHEN 2 THEN format('%s IN (%s, %s, %s)', name, literal(type), literal(type), argument(type))
        WHEN 3 THEN format('%s %s %s (ARRAY[%s, %s])', name, comparison(), pick('ANY', 'ANY', 'ALL'),
                           argument(type), argument(type))
        WHEN 4 THEN format('%s = %s', name, argument(f.type))
        ELSE format('%s %s %s', name, comparison(), argument(type)) END;
END $$;

CREATE FUNCTION condition(fields field[], depth int DEFAULT 2) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    i int := 1 + floor(random() * cardinality(fields));
BEGIN
    IF depth > 0 AND chance(0.3 * depth) THEN
        RETURN format('(%s %s %s)', condition(fields, depth - 1), pick('AND', 'AND', 'OR'),
                      condition(fields, depth - 1));
    ELSIF i < cardinality(fields) AND chance(0.2) THEN
        RETURN format('(%s, %s) %s (%s, %s)', fields[i].name, fields[i + 1].name,
                      pick('<', '<=', '>', '>='), argument(related(fields[i].type)),
                      argument(related(fields[i + 1].type)));
    END IF;
    RETURN test(fields[i]);
END $$;

-- Mostly an order that the table can give: each level of the map one way or the other.
CREATE FUNCTION ordering(fields field[], nkeys int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    reverse_rows boolean := chance(0.5);
BEGIN
    RETURN (SELECT string_agg(name || CASE WHEN descending <> CASE
                WHEN chance(0.05) OR name IN ('family', 'qualifier') THEN chance(0.5)
                ELSE reverse_rows AND n <= nkeys END THEN ' DESC' ELSE '' END, ', ' ORDER BY n)
            FROM unnest(fields) WITH ORDINALITY f (name, type, descending, n));
END $$;

-- A query on the table @, in a total order.
CREATE FUNCTION query(identity field[], others field[], nkeys int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    fields field[] := identity || others;
    f field := identity[1 + floor(random() * cardinality(identity))];
    type text := related(f.type);
    columns text := pick('*', '*', 'k1', (others[1]).name, (others[2]).name, 'to_jsonb(t)');
    filter text := condition(fields);
    pinned int := floor(random() * cardinality(identity));
BEGIN
    CASE floor(random() * 8)
    WHEN 0 THEN
        RETURN format('SELECT count(*) FROM @ t WHERE %s', filter);
    WHEN 1 THEN
        RETURN format('SELECT v.n, t.* FROM (VALUES (1, %s), (2, %s), (3, %s)) v (n, x) %s JOIN @ t '
                      'ON %s %s v.x AND %s ORDER BY v.n, %s', argument(type), literal(type), literal(type),
                      pick('', 'LEFT'), f.name, comparison(), filter, ordering(identity, nkeys));
    WHEN 2 THEN
        RETURN format('SELECT n, s.* FROM (VALUES (1, %s), (2, %s)) v (n, x), LATERAL '
                      '(SELECT %s FROM @ t WHERE %s %s v.x ORDER BY %s LIMIT 3) s', argument(type),
                      literal(type), columns, f.name, comparison(), ordering(identity, nkeys));
    WHEN 3 THEN
        filter := concat_ws(' AND ', (SELECT string_agg(name || ' = ' || literal(p.type), ' AND ')
                                      FROM unnest(identity[:pinned]) p),
                            condition(fields[pinned + 1:], 0));
    ELSE
    END CASE;
    RETURN format('SELECT %s FROM @ t WHERE %s ORDER BY %s LIMIT %s', columns, filter,
                  ordering(identity, nkeys), pick('ALL', 'ALL', '1', '5'));
END $$;

CREATE FUNCTION names(fields field[]) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(name, ', ') FROM unnest(fields));

CREATE PROCEDURE create_tables(layout text, keys field[], declarations text) LANGUAGE plpgsql AS $$
DECLARE
    key text := (SELECT string_agg(name || CASE WHEN descending THEN ' DESC' ELSE '' END, ', ')
                 FROM unnest(keys));
    collation_name text := CASE WHEN declarations LIKE '%icu%' THEN 'icu' ELSE '"C"' END;
BEGIN
    IF layout = 'rows' THEN
        EXECUTE format($t$
            CREATE FOREIGN TABLE subject (%1$s, a integer, b text OPTIONS (column 'g:b'),
                m jsonb OPTIONS (family 'g')) SERVER widecol OPTIONS (key %2$L, families 'f, g');
            CREATE TABLE model (%1$s, a integer, b text, m jsonb, PRIMARY KEY (%3$s));
            CREATE VIEW twin AS TABLE model$t$, declarations, key, names(keys));
    ELSE
        EXECUTE format($t$
            CREATE FOREIGN TABLE subject (%1$s, family text, qualifier text COLLATE %4$s, ts bigint,
                value integer, version integer)
            SERVER widecol OPTIONS (layout 'cells', key %2$L, families 'g, f, G', versions '3');
            CREATE TABLE model (%1$s, family text, qualifier text COLLATE %4$s, ts bigint,
                value integer, PRIMARY KEY (%3$s, family, qualifier, ts));
            CREATE VIEW twin AS SELECT *, row_number() OVER (PARTITION BY %3$s, family, qualifier
                ORDER BY ts DESC)::integer AS version FROM model$t$,
            declarations, key, names(keys), collation_name);
    END IF;
END $$;

CREATE PROCEDURE put(layout text, keys field[]) LANGUAGE plpgsql AS $$
DECLARE
    tuple text := (SELECT string_agg(literal(type), ', ') FROM unnest(keys));
BEGIN
    IF layout = 'rows' THEN
        tuple := concat_ws(', ', tuple, pick('NULL', literal('integer')), pick('NULL', literal('text')),
                           pick('NULL', quote_literal(jsonb_build_object(pick('', 'a', 'c'), random()::text))));
        EXECUTE format('INSERT INTO subject VALUES (%1$s); INSERT INTO model AS o VALUES (%1$s) '
                       'ON CONFLICT (%2$s) DO UPDATE SET a = coalesce(excluded.a, o.a), '
                       'b = coalesce(excluded.b, o.b), m = coalesce(o.m || excluded.m, o.m, excluded.m)',
                       tuple, names(keys));
        RETURN;
    END IF;
    tuple := concat_ws(', ', tuple, literal('family'), pick('''''', literal('text'), literal('text')));
    FOR i IN 1..1 + floor(random() * 5) LOOP
        EXECUTE format('INSERT INTO subject VALUES (%1$s, %3$s, %4$s); '
                       'INSERT INTO model VALUES (%1$s, %3$s, %4$s) '
                       'ON CONFLICT (%2$s, family, qualifier, ts) DO UPDATE SET value = excluded.value; '
                       'DELETE FROM model WHERE ctid IN (SELECT ctid FROM model '
                       'WHERE (%2$s, family, qualifier) = (%1$s) ORDER BY ts DESC OFFSET 3)',
                       tuple, names(keys), literal('ts'), literal('integer'));
    END LOOP;
END $$;

CREATE PROCEDURE change(layout text, identity field[], others field[]) LANGUAGE plpgsql AS $$
DECLARE
    filter text := condition(identity || others) || ' AND ' || test(identity[1]);
    statement text := pick('DELETE FROM %s', 'UPDATE %s SET ' || CASE layout
        WHEN 'rows' THEN pick('a = a / 2', 'a = NULL, b = NULL, m = NULL', 'b = b || ''x''',
                              'm = nullif(m - ''a'', ''{}'')')
        ELSE 'value = value / 2' END);
    changed bigint;
    expected bigint;
BEGIN
    EXECUTE format(statement, 'subject') || ' WHERE ' || filter;
    GET DIAGNOSTICS changed = ROW_COUNT;
    EXECUTE format(statement, 'model') ||
            format(' WHERE (%1$s) IN (SELECT %1$s FROM twin WHERE %2$s)', names(identity), filter);
    GET DIAGNOSTICS expected = ROW_COUNT;
    IF changed <> expected THEN
        RAISE '% WHERE % changed % rows, not %', statement, filter, changed, expected;
    END IF;
END $$;

-- Each key part is a type, perhaps with a collation or DESC.
CREATE PROCEDURE compare(seed float8, layout text, VARIADIC parts text[]) LANGUAGE plpgsql AS $$
DECLARE
    rounds constant int := 12;
    queries constant int := 40;
    keys field[] := ARRAY(SELECT ('k' || n, split_part(part, ' ', 1), part LIKE '% DESC')::field
                          FROM unnest(parts) WITH ORDINALITY p (part, n));
    declarations text := (SELECT string_agg(format('k%s %s', n, replace(part, ' DESC', '')), ', ')
                          FROM unnest(parts) WITH ORDINALITY p (part, n));
    identity field[] := keys;
    others field[] := '{"(a,integer,f)", "(b,text,f)"}';
    query text;
    actual text[];
    expected text[];
    answered int := 0;
BEGIN
    PERFORM setseed(seed);
    IF layout = 'cells' THEN
        identity := keys || '{"(family,family,f)", "(qualifier,text,f)", "(ts,ts,t)"}';
        others := '{"(version,version,f)", "(value,integer,f)"}';
    END IF;
    CALL create_tables(layout, keys, declarations);

    -- The rounds query the transaction's own writes, memory, files, and their mixtures.
    FOR round IN 1..rounds LOOP
        FOR i IN 1..15 * cardinality(keys) LOOP
            CALL put(layout, keys);
            IF chance(0.1) THEN
                CALL change(layout, identity, others);
            END IF;
        END LOOP;
        IF round % 3 <> 1 THEN
            COMMIT;
        END IF;
        IF round % 3 = 0 THEN
            EXECUTE format('SELECT widecol.%s(''subject'')', pick('flush', 'flush', 'compact'));
        END IF;

        PERFORM set_config('enable_hashjoin', pick('on', 'off'), true),
                set_config('enable_material', pick('on', 'off'), true);
        FOR i IN 1..queries LOOP
            query := query(identity, others, cardinality(keys));
            IF layout = 'rows' AND chance(0.15) THEN
                actual := rows_of(replace(query, '@', 'widecol.as_of(NULL::subject, 9223372036854775807)'));
            ELSE
                actual := rows_of(replace(query, '@', 'subject'));
            END IF;
            expected := rows_of(replace(query, '@', 'twin'));
            IF actual <> expected THEN
                RAISE 'round %: %', round, query USING DETAIL = format('got %s, not %s', actual, expected);
            END IF;
            answered := answered + (expected NOT IN ('{}', '{(0)}'))::int;
        END LOOP;
    END LOOP;

    IF answered < rounds * queries / 3 THEN
        RAISE 'only % queries had an answer', answered;
    END IF;
    RAISE NOTICE '% queries agree', rounds * queries;
    DROP FOREIGN TABLE subject;
    DROP VIEW twin;
    DROP TABLE model;
END $$;
