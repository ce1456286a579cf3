-- The functions that change cells. None is STRICT, since a stray NULL must be an error.

CREATE FUNCTION widecol.put(
    tbl regclass, row_key text, column_name text, value text, ts bigint DEFAULT NULL)
RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_put';
COMMENT ON FUNCTION widecol.put(regclass, text, text, text, bigint)
IS 'Add a version of a cell, and return its timestamp';

CREATE FUNCTION widecol.put(
    tbl regclass, row_key bytea, column_name bytea, value bytea, ts bigint DEFAULT NULL)
RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_put_bytea';
COMMENT ON FUNCTION widecol.put(regclass, bytea, bytea, bytea, bigint)
IS 'Add a version of a cell, and return its timestamp (raw bytes)';

CREATE FUNCTION widecol.delete(
    tbl regclass, row_key text, columns text[] DEFAULT '{*}',
    min_ts bigint DEFAULT '-9223372036854775808', max_ts bigint DEFAULT 9223372036854775807)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_delete';
COMMENT ON FUNCTION widecol.delete(regclass, text, text[], bigint, bigint)
IS 'Delete the versions in [min_ts, max_ts) of a row''s columns or families';

CREATE FUNCTION widecol.delete(
    tbl regclass, row_key bytea, columns bytea[] DEFAULT '{*}',
    min_ts bigint DEFAULT '-9223372036854775808', max_ts bigint DEFAULT 9223372036854775807)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_delete_bytea';
COMMENT ON FUNCTION widecol.delete(regclass, bytea, bytea[], bigint, bigint)
IS 'Delete the versions in [min_ts, max_ts) of a row''s columns or families (raw bytes)';

CREATE FUNCTION widecol.delete_range(tbl regclass, start_row text, stop_row text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_delete_range';
COMMENT ON FUNCTION widecol.delete_range(regclass, text, text)
IS 'Delete the rows in [start_row, stop_row) in constant time';

CREATE FUNCTION widecol.delete_range(tbl regclass, start_row bytea, stop_row bytea)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_delete_range_bytea';
COMMENT ON FUNCTION widecol.delete_range(regclass, bytea, bytea)
IS 'Delete the rows in [start_row, stop_row) in constant time (raw bytes)';

CREATE FUNCTION widecol.delete_prefix(tbl regclass, prefix text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_delete_prefix';
COMMENT ON FUNCTION widecol.delete_prefix(regclass, text)
IS 'Delete the rows whose key starts with a prefix, in constant time';

CREATE FUNCTION widecol.delete_prefix(tbl regclass, prefix bytea)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_delete_prefix_bytea';
COMMENT ON FUNCTION widecol.delete_prefix(regclass, bytea)
IS 'Delete the rows whose key starts with a prefix, in constant time (raw bytes)';

CREATE FUNCTION widecol.increment(
    tbl regclass, row_key text, column_name text, amount bigint DEFAULT 1)
RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_increment';
COMMENT ON FUNCTION widecol.increment(regclass, text, text, bigint)
IS 'Add to a counter atomically, and return its new value';

CREATE FUNCTION widecol.increment(
    tbl regclass, row_key bytea, column_name bytea, amount bigint DEFAULT 1)
RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_increment_bytea';
COMMENT ON FUNCTION widecol.increment(regclass, bytea, bytea, bigint)
IS 'Add to a counter atomically, and return its new value (raw bytes)';

CREATE FUNCTION widecol.append(tbl regclass, row_key text, column_name text, suffix text)
RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_append';
COMMENT ON FUNCTION widecol.append(regclass, text, text, text)
IS 'Append to a cell atomically, and return its new value';

CREATE FUNCTION widecol.append(tbl regclass, row_key bytea, column_name bytea, suffix bytea)
RETURNS bytea LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_append_bytea';
COMMENT ON FUNCTION widecol.append(regclass, bytea, bytea, bytea)
IS 'Append to a cell atomically, and return its new value (raw bytes)';

CREATE FUNCTION widecol.check_and_put(
    tbl regclass, row_key text, check_column text, expected text,
    column_name text, value text)
RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_check_and_put';
COMMENT ON FUNCTION widecol.check_and_put(regclass, text, text, text, text, text)
IS 'Put a cell if a column has the expected value, where NULL means absent';

CREATE FUNCTION widecol.check_and_put(
    tbl regclass, row_key bytea, check_column bytea, expected bytea,
    column_name bytea, value bytea)
RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_check_and_put_bytea';
COMMENT ON FUNCTION widecol.check_and_put(regclass, bytea, bytea, bytea, bytea, bytea)
IS 'Put a cell if a column has the expected value, where NULL means absent (raw bytes)';

CREATE FUNCTION widecol.to_ts(timestamptz)
RETURNS bigint LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'widecol_to_ts';
COMMENT ON FUNCTION widecol.to_ts(timestamptz)
IS 'A time as a cell timestamp: microseconds since 1970 UTC';

CREATE FUNCTION widecol.to_time(bigint)
RETURNS timestamptz LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
AS 'MODULE_PATHNAME', 'widecol_to_time';
COMMENT ON FUNCTION widecol.to_time(bigint)
IS 'A cell timestamp, in microseconds since 1970 UTC, as a time';
