-- The value depends only on the row and the round, so the order of the clients does not matter.
\set n 1 + permute(random_zipfian(1, :rows, 1.01) - 1, :rows, 1)
UPDATE ycsb SET field0 = field(:n::text || '/' || :round) WHERE key = left(md5(:n::text), 16);
