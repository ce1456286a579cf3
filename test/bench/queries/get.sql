\set n random(1, :rows)
SELECT qualifier, value FROM cells WHERE key = left(md5(:n::text), 16) AND version = 1;
