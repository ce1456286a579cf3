\echo Use "CREATE EXTENSION widecol_fdw" to load this file. \quit

CREATE SCHEMA widecol;
COMMENT ON SCHEMA widecol IS 'functions for wide-column tables';
GRANT USAGE ON SCHEMA widecol TO PUBLIC;

-- The wrapper

CREATE FUNCTION widecol.widecol_fdw_handler() RETURNS fdw_handler
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION widecol.widecol_fdw_handler IS 'handler of widecol_fdw';

CREATE FUNCTION widecol.widecol_fdw_validator(options text[], catalog oid) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION widecol.widecol_fdw_validator IS 'checks the options of widecol_fdw';

CREATE FOREIGN DATA WRAPPER widecol_fdw
    HANDLER widecol.widecol_fdw_handler VALIDATOR widecol.widecol_fdw_validator;
COMMENT ON FOREIGN DATA WRAPPER widecol_fdw IS 'wide-column tables, stored in this server';

CREATE SERVER widecol FOREIGN DATA WRAPPER widecol_fdw;
COMMENT ON SERVER widecol IS 'wide-column tables, stored in this server';

-- The catalog. The library knows its columns by position and its indexes by name.

CREATE TABLE widecol.storage (
    relid    oid CONSTRAINT storage_pkey PRIMARY KEY,
    owner    oid NOT NULL,
    id       bigint,
    key      text,
    families text[]
) USING heap;
CREATE INDEX storage_owner_idx ON widecol.storage (owner);
REVOKE ALL ON widecol.storage FROM PUBLIC;
COMMENT ON TABLE widecol.storage IS 'where the data of each widecol table is; kept by DDL';
COMMENT ON COLUMN widecol.storage.relid IS 'the foreign table';
COMMENT ON COLUMN widecol.storage.owner IS 'the table whose data it shows: itself, or its source';
COMMENT ON COLUMN widecol.storage.id IS 'the storage that it owns, if any';
COMMENT ON COLUMN widecol.storage.key IS 'the types that its row keys encode';
COMMENT ON COLUMN widecol.storage.families IS 'its families, in the order of their numbers';

CREATE FUNCTION widecol.guard_storage() RETURNS trigger
    AS 'MODULE_PATHNAME', 'widecol_guard_storage' LANGUAGE C;
REVOKE ALL ON FUNCTION widecol.guard_storage FROM PUBLIC;
COMMENT ON FUNCTION widecol.guard_storage IS 'keeps SQL and replication out of widecol.storage';

CREATE TRIGGER guard_rows BEFORE INSERT OR UPDATE OR DELETE ON widecol.storage
    FOR EACH ROW EXECUTE FUNCTION widecol.guard_storage();
CREATE TRIGGER guard_truncate BEFORE TRUNCATE ON widecol.storage
    EXECUTE FUNCTION widecol.guard_storage();
ALTER TABLE widecol.storage ENABLE ALWAYS TRIGGER guard_rows;

