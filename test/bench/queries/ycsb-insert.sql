-- Each client numbers its new rows in a range of its own.
\set inserted :inserted + 1
\set n :round * 10000000000 + :client_id * 100000000 + :inserted
INSERT INTO ycsb
SELECT left(md5(:n::text), 16), f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], f[9], f[10]
FROM (SELECT array_agg(field(:n::text || '/' || i)) FROM generate_series(1, 10) i) fields(f);
