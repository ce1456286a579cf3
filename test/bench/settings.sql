-- What the ordinary tables need to be at their best. No widecol setting is changed.
ALTER SYSTEM SET shared_buffers = '2GB';
ALTER SYSTEM SET maintenance_work_mem = '1GB';
ALTER SYSTEM SET work_mem = '64MB';
ALTER SYSTEM SET max_wal_size = '8GB';
ALTER SYSTEM SET checkpoint_timeout = '30min';
ALTER SYSTEM SET random_page_cost = 1.1;

-- Tables are vacuumed between measurements, and never during one.
ALTER SYSTEM SET autovacuum = off;

-- Scans are single-process, and their times include no compilation.
ALTER SYSTEM SET max_parallel_workers_per_gather = 0;
ALTER SYSTEM SET jit = off;

CREATE EXTENSION IF NOT EXISTS widecol_fdw;
CREATE EXTENSION pg_prewarm;
CREATE SCHEMA ordinary;
