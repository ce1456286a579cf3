\set n random(1, :rows)
SELECT body FROM blobs WHERE key = left(md5(:n::text), 16);
