-- Seeded random changes and queries, compared with an ordinary table.
CREATE SCHEMA read_twin;
SET search_path = read_twin;
\set ECHO none
\i sql/include/read.sql
\i sql/include/generator.sql
\set ECHO all
SET synchronous_commit = off;
SET TimeZone = 'America/New_York';
SET jit = off;

CALL compare(0.01, 'rows', 'text');
CALL compare(0.02, 'rows', 'text COLLATE icu');
CALL compare(0.03, 'rows', 'bytea');
CALL compare(0.04, 'rows', 'smallint');
CALL compare(0.05, 'rows', 'timestamp DESC');
CALL compare(0.06, 'rows', 'integer', 'date DESC');
CALL compare(0.07, 'rows', 'varchar DESC', 'bigint DESC');
CALL compare(0.08, 'rows', 'uuid', 'text COLLATE icu', 'timestamptz');
CALL compare(0.09, 'rows', 'bytea DESC', 'smallint', 'text');
CALL compare(0.11, 'cells', 'text');
CALL compare(0.12, 'cells', 'text COLLATE icu');
CALL compare(0.13, 'cells', 'bigint DESC');
CALL compare(0.14, 'cells', 'text', 'integer');
CALL compare(0.15, 'cells', 'date', 'bytea DESC');

SET client_min_messages = warning;
DROP SCHEMA read_twin CASCADE;
