\set n random(1, :rows)
SELECT ts, value FROM wide WHERE key = 'wide' AND family = 'f' AND qualifier = left(md5(:n::text), 16);
