-- The functions that read. None is STRICT, since NULL is either "no limit" or an error. They run in
-- a parallel query's leader only, because no worker sees a transaction's own writes.

CREATE FUNCTION widecol.get(
    tbl regclass, row_key text, columns text[] DEFAULT NULL, versions bigint DEFAULT 1,
    min_ts bigint DEFAULT NULL, max_ts bigint DEFAULT NULL)
RETURNS TABLE (row_key text, family text, qualifier text, ts bigint, value text)
LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10 AS 'MODULE_PATHNAME', 'widecol_get';
COMMENT ON FUNCTION widecol.get(regclass, text, text[], bigint, bigint, bigint)
IS 'The newest versions of the cells of one row';

CREATE FUNCTION widecol.get(
    tbl regclass, row_key bytea, columns bytea[] DEFAULT NULL, versions bigint DEFAULT 1,
    min_ts bigint DEFAULT NULL, max_ts bigint DEFAULT NULL)
RETURNS TABLE (row_key bytea, family text, qualifier bytea, ts bigint, value bytea)
LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10 AS 'MODULE_PATHNAME', 'widecol_get_bytea';
COMMENT ON FUNCTION widecol.get(regclass, bytea, bytea[], bigint, bigint, bigint)
IS 'The newest versions of the cells of one row (raw bytes)';

CREATE FUNCTION widecol.scan(
    tbl regclass, start_row text DEFAULT NULL, stop_row text DEFAULT NULL,
    prefix text DEFAULT NULL, columns text[] DEFAULT NULL, versions bigint DEFAULT 1,
    min_ts bigint DEFAULT NULL, max_ts bigint DEFAULT NULL, reverse boolean DEFAULT false,
    row_limit bigint DEFAULT NULL)
RETURNS TABLE (row_key text, family text, qualifier text, ts bigint, value text)
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'widecol_scan';
COMMENT ON FUNCTION widecol.scan(
    regclass, text, text, text, text[], bigint, bigint, bigint, boolean, bigint)
IS 'The newest versions of the cells of the rows in [start_row, stop_row)';

CREATE FUNCTION widecol.scan(
    tbl regclass, start_row bytea, stop_row bytea DEFAULT NULL,
    prefix bytea DEFAULT NULL, columns bytea[] DEFAULT NULL, versions bigint DEFAULT 1,
    min_ts bigint DEFAULT NULL, max_ts bigint DEFAULT NULL, reverse boolean DEFAULT false,
    row_limit bigint DEFAULT NULL)
RETURNS TABLE (row_key bytea, family text, qualifier bytea, ts bigint, value bytea)
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'widecol_scan_bytea';
COMMENT ON FUNCTION widecol.scan(
    regclass, bytea, bytea, bytea, bytea[], bigint, bigint, bigint, boolean, bigint)
IS 'The newest versions of the cells of the rows in [start_row, stop_row) (raw bytes)';

CREATE FUNCTION widecol.versions(tbl regclass, row_key text, column_name text)
RETURNS TABLE (ts bigint, value text)
LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 3 AS 'MODULE_PATHNAME', 'widecol_versions';
COMMENT ON FUNCTION widecol.versions(regclass, text, text)
IS 'Every version of one cell, newest first';

CREATE FUNCTION widecol.versions(tbl regclass, row_key bytea, column_name bytea)
RETURNS TABLE (ts bigint, value bytea)
LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 3 AS 'MODULE_PATHNAME', 'widecol_versions_bytea';
COMMENT ON FUNCTION widecol.versions(regclass, bytea, bytea)
IS 'Every version of one cell, newest first (raw bytes)';

CREATE FUNCTION widecol.history(tbl regclass, row_key text)
RETURNS TABLE (ts bigint, cells jsonb)
LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10 AS 'MODULE_PATHNAME', 'widecol_history';
COMMENT ON FUNCTION widecol.history(regclass, text)
IS 'A row as it was at each of its timestamps, oldest first';

CREATE FUNCTION widecol.as_of(tbl anyelement, ts bigint)
RETURNS SETOF anyelement
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'widecol_as_of';
COMMENT ON FUNCTION widecol.as_of(anyelement, bigint)
IS 'The rows of a table, given as NULL::table, as they were at a timestamp';

CREATE FUNCTION widecol.get_json(tbl regclass, row_key text)
RETURNS jsonb
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'widecol_get_json';
COMMENT ON FUNCTION widecol.get_json(regclass, text)
IS 'Every version of one row, by column and timestamp';
