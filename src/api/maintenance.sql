-- The functions that look after a table's storage and describe it.

CREATE FUNCTION widecol.flush(tbl regclass)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_flush';
COMMENT ON FUNCTION widecol.flush(regclass)
IS 'Write the committed cells that are in memory to sorted files';

CREATE FUNCTION widecol.compact(tbl regclass)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_compact';
COMMENT ON FUNCTION widecol.compact(regclass)
IS 'Merge all files, and free what no snapshot can see';

CREATE FUNCTION widecol.drop_family(tbl regclass, family text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_drop_family';
COMMENT ON FUNCTION widecol.drop_family(regclass, text)
IS 'Remove a family and all its cells';

CREATE FUNCTION widecol.files(tbl regclass)
RETURNS TABLE (kind text, family text, path text, bytes bigint, cells bigint, rows bigint,
    first_row bytea, last_row bytea, min_ts bigint, max_ts bigint)
LANGUAGE c ROWS 20 AS 'MODULE_PATHNAME', 'widecol_files';
COMMENT ON FUNCTION widecol.files(regclass)
IS 'The files that hold a table, with paths under the data directory';

CREATE FUNCTION widecol.families(tbl regclass)
RETURNS TABLE (family text, versions bigint, ttl interval, min_versions bigint, compression text,
    encoding text)
LANGUAGE c STABLE ROWS 3 AS 'MODULE_PATHNAME', 'widecol_families';
COMMENT ON FUNCTION widecol.families(regclass)
IS 'The settings in force for each family; NULL versions means all';

CREATE FUNCTION widecol.verify(tbl regclass)
RETURNS TABLE (path text, problem text)
LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'widecol_verify';
COMMENT ON FUNCTION widecol.verify(regclass)
IS 'Read all files of a table, and return one row for each that is damaged';
