\set n 1 + permute(random_zipfian(1, :rows, 1.01) - 1, :rows, 1)
\set length random(1, 100)
SELECT * FROM ycsb WHERE key >= left(md5(:n::text), 16) ORDER BY key LIMIT :length;
