-- The functions that change cells, and those that look after a table.
CREATE SCHEMA write_functions;
SET search_path = write_functions;
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';

CREATE FOREIGN TABLE t (k text, family text, qualifier text, ts bigint, value text)
SERVER widecol OPTIONS (layout 'cells', families 'f, g');
CREATE FOREIGN TABLE raw (k bytea, family text, qualifier bytea, ts bigint, value bytea)
SERVER widecol OPTIONS (layout 'cells', source 't');
CREATE VIEW stored AS SELECT * FROM t ORDER BY k, family, qualifier, ts DESC;

-- put returns its timestamp. Automatic ones never repeat, and only the first colon separates.
SELECT widecol.put('t', 'a', 'f:x:y', 'v', -5);
SELECT count(DISTINCT ts), bool_and(ts > previous) AS rising
FROM (SELECT ts, lag(ts) OVER () AS previous
      FROM (SELECT widecol.put('t', 'b', 'f:q', 'v') AS ts FROM generate_series(1, 1000)) s) s;
SELECT k, qualifier, count(*) FROM t GROUP BY 1, 2 ORDER BY 1;
TRUNCATE t;

-- delete takes columns, families and a half-open range of time.
INSERT INTO t SELECT k, f, q, ts, 'v'
FROM unnest('{a,b}'::text[]) k, unnest('{f,g}'::text[]) f, unnest('{p,q}'::text[]) q, generate_series(1, 3) ts;
SELECT widecol.delete('t', 'b'), widecol.delete('t', 'absent'), widecol.delete('t', 'a', '{}'),
    widecol.delete('t', 'a', min_ts => 3, max_ts => 3), widecol.delete('t', 'a', min_ts => 3, max_ts => 1);
SELECT widecol.delete('t', 'a', '{f:p}'), widecol.delete('t', 'a', '{g}', max_ts => 2),
    widecol.delete('t', 'a', '{f:q,g:q}', 2, 3), widecol.delete('t', 'a', '{g:p}', min_ts => 3);
TABLE stored;
TRUNCATE t;

-- Ranges are half-open, and prefixes work on bytes of any value.
INSERT INTO raw SELECT k, 'f', '', 1, '' FROM unnest(
    '{a,ab,abc,ac,b,bz,c,"\\x7f01","\\x80","\\x8001","\\x81","\\x81ff","\\x81ff00","\\x82","\\xff","\\xffff"}'::bytea[]) k;
SELECT widecol.delete_prefix('t', 'ab'), widecol.delete_range('t', 'b', 'c'),
    widecol.delete_range('t', 'z', 'a'), widecol.delete_range('t', 'a', '');
SELECT widecol.delete_prefix('t', '\x80'::bytea), widecol.delete_prefix('t', '\x81ff'::bytea),
    widecol.delete_prefix('t', '\xff'::bytea), widecol.delete_range('t', '\x7f'::bytea, '\x7f02');
SELECT array_agg(encode(k, 'escape') ORDER BY k) FROM raw;
TRUNCATE t;

-- Typed keys are given in their text form, and ranges follow their order.
CREATE FOREIGN TABLE typed (device int, day date, v text) SERVER widecol OPTIONS (key 'device, day DESC');
SELECT count(widecol.put('typed', format('(%s,2026-01-0%s)', device, day), 'f:v', 'v'))
FROM unnest('{-1,9,10}'::int[]) device, generate_series(1, 2) day;
SELECT widecol.delete_range('typed', '(-1,2026-01-01)', '(10,2026-01-01)');
SELECT * FROM typed ORDER BY 1, 2;
SELECT widecol.delete_prefix('typed', '(1');
SELECT widecol.put('typed', '\x01'::bytea, 'f:v', 'v');

-- The writes that read see each other within a statement, and stamp after what they read.
SELECT widecol.increment('t', 'a', 'f:n', i), widecol.append('t', 'a', 'f:s', i::text),
    widecol.check_and_put('t', 'a', 'f:once', NULL, 'f:once', i::text)
FROM generate_series(1, 3) i;
TRUNCATE t;
SELECT widecol.put('t', 'a', 'f:n', '1', 9000000000000000000), widecol.put('t', 'a', 'g:', '', 9100000000000000000);
SELECT widecol.increment('t', 'a', 'f:n', -3), widecol.append('t', 'a', 'f:n', '0');
SELECT widecol.check_and_put('t', 'a', 'f:n', '-2', 'g:no', 'an older version'),
    widecol.check_and_put('t', 'a', 'f:none', '', 'g:no', 'absent is not empty'),
    widecol.check_and_put('t', 'a', 'f:n', '-20', 'g:yes', 'after the checked cell'),
    widecol.check_and_put('t', 'a', 'f:n', '-20', 'g:', 'after its own column');
TABLE stored;
TRUNCATE t;

-- The bytea forms take and give any bytes, which the text forms refuse to show.
SELECT widecol.put('t', '\xff00'::bytea, '\x663aff', '\xfe', 1), widecol.put('t', 'a'::bytea, 'f:q', '\xfe', 1);
SELECT widecol.append('t', '\xff00'::bytea, '\x663aff', '\x00'),
    widecol.check_and_put('t', '\xff00'::bytea, '\x663aff', '\xfe00', 'g:', '\x80'),
    widecol.increment('t', '\xff00'::bytea, 'f:n'), widecol.delete('t', '\xff00'::bytea, '{"\\x663aff"}');
SELECT widecol.append('t', 'a', 'f:q', 'text');
SELECT k, family, qualifier, value FROM raw ORDER BY 1, 2, 3;
TRUNCATE t;

-- A counter takes the encoding and the range of its column, or else its family's encoding.
CREATE DOMAIN stock AS int CHECK (VALUE >= 0);
CREATE FOREIGN TABLE counters (
    k text,
    plain bigint,
    small smallint OPTIONS (encoding 'binary'),
    inventory stock,
    exact numeric,
    ratio float8 OPTIONS (encoding 'binary'),
    readable int OPTIONS (column 'hbase:readable', encoding 'text'),
    more jsonb OPTIONS (family 'f', encoding 'json')
) SERVER widecol OPTIONS (families 'f, hbase', "hbase.encoding" 'binary');
SELECT c, widecol.increment('counters', 'a', c, 300), widecol.increment('counters', 'a', c, -42)
FROM unnest('{f:plain,f:small,f:inventory,f:exact,f:member,hbase:readable,hbase:unmapped}'::text[]) c;
SELECT widecol.increment('counters', 'a', 'f:plain', 9223372036854775807);
SELECT widecol.increment('counters', 'a', 'f:small', 32767);
SELECT widecol.increment('counters', 'a', 'f:inventory', -259);
SELECT widecol.increment('counters', 'a', 'f:ratio');
TABLE counters;
SELECT family, encode(qualifier, 'escape') AS qualifier, value FROM widecol.get('counters', 'a'::bytea);
UPDATE counters SET exact = 0.5;
SELECT widecol.increment('counters', 'a', 'f:exact');
SELECT widecol.put('counters', 'b', 'hbase:short', '1', 1);
SELECT widecol.increment('counters', 'b', 'hbase:short');

-- No NULL and no bad name is a silent no-op, or widens a delete.
SELECT widecol.put('t', 'a', 'f:q', 'kept', 1);
SELECT widecol.put(NULL, 'a', 'f:q', 'v');
SELECT widecol.put('t', NULL, 'f:q', 'v');
SELECT widecol.put('t', 'a', NULL, 'v');
SELECT widecol.put('t', 'a', 'f:q', NULL);
SELECT widecol.put('t', '', 'f:q', 'v');
SELECT widecol.put('t', 'a', 'f', 'v');
SELECT widecol.put('t', 'a', 'F:q', 'v');
SELECT widecol.put('t', 'a', 'f:q', 'v', 9223372036854775807);
SELECT widecol.put('stored', 'a', 'f:q', 'v');
SELECT widecol.delete('t', NULL);
SELECT widecol.delete('t', 'a', NULL);
SELECT widecol.delete('t', 'a', '{f,NULL}');
SELECT widecol.delete('t', 'a', '{f,h}');
SELECT widecol.delete('t', 'a', min_ts => NULL);
SELECT widecol.delete('t', 'a', max_ts => NULL);
SELECT widecol.delete_range('t', NULL, 'z');
SELECT widecol.delete_range('t', '', NULL);
SELECT widecol.delete_prefix('t', NULL);
SELECT widecol.delete_prefix('t', '');
SELECT widecol.increment('t', 'a', 'f:n', NULL);
SELECT widecol.append('t', 'a', 'f:q', NULL);
SELECT widecol.check_and_put('t', 'a', NULL, NULL, 'f:q', 'v');
SELECT widecol.check_and_put('t', 'a', 'f:q', 'other', 'f:q', NULL);
SELECT widecol.flush(NULL);
SELECT * FROM widecol.files(NULL);
SELECT widecol.drop_family('t', NULL);
TABLE stored;

SELECT widecol.to_ts('1970-01-01 00:00:01.5'), widecol.to_time(-1), widecol.to_time(widecol.to_ts('2026-01-31 12:00+01'));
SELECT widecol.to_ts('infinity');
SELECT widecol.to_time(-9223372036854775808);

-- flush puts every cell in a file, and compact leaves one file for each family.
CREATE VIEW sstables AS
    SELECT family, count(*) AS files, sum(cells) AS cells, min(encode(first_row, 'escape')) AS first_row,
        max(encode(last_row, 'escape')) AS last_row
    FROM widecol.files('t') WHERE kind = 'sstable' GROUP BY 1 ORDER BY 1;
INSERT INTO t VALUES ('b', 'f', 'q', 2, 'v'), ('c', 'g', 'q', 3, 'v');
SELECT widecol.flush('t');
SELECT family, cells FROM sstables;
SELECT widecol.put('t', 'd', 'f:q', 'v', 4);
SELECT widecol.compact('t');
TABLE sstables;
SELECT kind, bool_and((pg_stat_file(path)).size = bytes) AS on_disk FROM widecol.files('t')
WHERE kind <> 'wal' GROUP BY 1 ORDER BY 1;

-- drop_family follows its transaction, and a family added under the same name is empty.
ALTER FOREIGN TABLE t OPTIONS (
    ADD "g.versions" 'all', ADD "g.compression" 'zstd', SET families 'f, g, h',
    ADD "h.ttl" '30 days 12 hours', ADD "h.min_versions" '1', ADD "h.encoding" 'binary');
SELECT * FROM widecol.families('raw');
BEGIN;
SELECT widecol.drop_family('t', 'g');
SELECT array_agg(DISTINCT family) FROM t;
ROLLBACK;
SELECT array_agg(DISTINCT family) FROM t;
SELECT widecol.drop_family('t', 'g');
SELECT widecol.put('t', 'a', 'g:q', 'v');
ALTER FOREIGN TABLE t OPTIONS (SET families 'f, g, h');
SELECT array_agg(DISTINCT family) FROM t;

SET client_min_messages = warning;
DROP SCHEMA write_functions CASCADE;
