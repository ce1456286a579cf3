\set n random(1, :rows)
SELECT qualifier, ts, value FROM cells WHERE key = left(md5(:n::text), 16);
