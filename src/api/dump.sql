-- pg_dump skips the data of foreign tables, but dumps an extension's configuration table under a
-- condition that the extension gives. This table is always empty. Its condition adds the cells of
-- every widecol table, and its trigger puts them back. The library knows its columns by position.

CREATE TABLE widecol.dump (
    schema_name name,
    table_name  name,
    key         text,
    family      text,
    encoding    name,
    cells       text,
    CONSTRAINT restored_by_trigger CHECK (false)
) USING heap;
GRANT SELECT, INSERT ON widecol.dump TO PUBLIC;
COMMENT ON TABLE widecol.dump IS 'carries the cells of widecol tables through pg_dump; always empty';
COMMENT ON COLUMN widecol.dump.schema_name IS 'the schema of the table that owns the cells';
COMMENT ON COLUMN widecol.dump.table_name IS 'the table that owns the cells';
COMMENT ON COLUMN widecol.dump.key IS 'the types that its row keys encode';
COMMENT ON COLUMN widecol.dump.family IS 'the family of the cells';
COMMENT ON COLUMN widecol.dump.encoding IS 'the encoding of the database that they came from';
COMMENT ON COLUMN widecol.dump.cells IS 'some of the cells, compressed, in base64';

CREATE FUNCTION widecol.dump_rows() RETURNS SETOF widecol.dump
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'widecol_dump_rows';
COMMENT ON FUNCTION widecol.dump_rows()
IS 'Every version of every table, as the rows that restore it when inserted into widecol.dump';

CREATE FUNCTION widecol.restore_row() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'widecol_restore_row';
REVOKE ALL ON FUNCTION widecol.restore_row() FROM PUBLIC;
COMMENT ON FUNCTION widecol.restore_row() IS 'Write the cells of a row of widecol.dump';

CREATE TRIGGER restore_row BEFORE INSERT ON widecol.dump
    FOR EACH ROW EXECUTE FUNCTION widecol.restore_row();
ALTER TABLE widecol.dump ENABLE ALWAYS TRIGGER restore_row;

-- In FROM, the function would be read to its end into a temporary file first.
SELECT pg_catalog.pg_extension_config_dump('widecol.dump',
    'WHERE false UNION ALL SELECT (r).* FROM (SELECT widecol.dump_rows() AS r) AS streamed');

