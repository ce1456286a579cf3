-- Counts back through the client's own inserts, and then through the loaded rows.
\set back random_zipfian(1, :rows, 1.01) - 1
\set own :round * 10000000000 + :client_id * 100000000
\set n CASE WHEN :back < :inserted THEN :own ELSE :rows END + :inserted - :back
SELECT * FROM ycsb WHERE key = left(md5(:n::text), 16);
