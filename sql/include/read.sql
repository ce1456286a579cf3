-- Helpers of the read_* tests, made in the current schema.

-- Makes NAME_memory, NAME_files and NAME_both, which will hold the same cells in those places.
CREATE PROCEDURE create_triplets(name text, columns text, options text DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    place text;
BEGIN
    FOREACH place IN ARRAY '{memory,files,both}'::text[] LOOP
        EXECUTE format('CREATE FOREIGN TABLE %I (%s) SERVER widecol %s', name || '_' || place,
                       columns, 'OPTIONS (' || replace(options, '@', '_' || place) || ')');
    END LOOP;
END $$;

-- Runs statements on each triplet, with @ for the suffix. NAME_both is flushed before the last.
CREATE PROCEDURE fill_triplets(name text, VARIADIC statements text[]) LANGUAGE plpgsql AS $$
DECLARE
    place text;
BEGIN
    FOR i IN 1..cardinality(statements) LOOP
        IF i = cardinality(statements) THEN
            PERFORM widecol.flush((name || '_both')::regclass);
        END IF;
        FOREACH place IN ARRAY '{memory,files,both}'::text[] LOOP
            EXECUTE replace(statements[i], '@', '_' || place);
        END LOOP;
        COMMIT;
        PERFORM widecol.flush((name || '_files')::regclass);
    END LOOP;
END $$;

CREATE FUNCTION rows_of(query text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT q::text FROM (%s) q)', query) INTO result;
    RETURN result;
END $$;

-- The rows of a query, which must be the same for every suffix that @ stands for.
CREATE FUNCTION answer(query text, places text[] DEFAULT '{memory,files,both}')
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    expected text[] := rows_of(replace(query, '@', '_' || places[1]));
    actual text[];
    place text;
BEGIN
    FOREACH place IN ARRAY places[2:] LOOP
        actual := rows_of(replace(query, '@', '_' || place));
        IF actual <> expected THEN
            RAISE '% gives % but % gives %', places[1], expected, place, actual;
        END IF;
    END LOOP;
    RETURN QUERY SELECT unnest(expected);
END $$;

CREATE FUNCTION plan_of(query text, options text DEFAULT 'COSTS') RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE format('EXPLAIN (%s, FORMAT JSON) %s', options, query) INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;

-- The sum of one of EXPLAIN ANALYZE's counts over a plan's nodes.
CREATE FUNCTION total(plan jsonb, counter text) RETURNS numeric LANGUAGE sql
RETURN (SELECT sum(n::numeric)
        FROM jsonb_path_query(plan, format('strict $.**."%s"', counter)::jsonpath, silent => true) n);

CREATE FUNCTION has_node(plan jsonb, node_type text) RETURNS boolean LANGUAGE sql
RETURN jsonb_path_exists(plan, '$.** ? (@."Node Type" == $t)', jsonb_build_object('t', node_type));
