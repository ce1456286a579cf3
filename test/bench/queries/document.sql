\set n random(1, :rows)
SELECT doc FROM documents WHERE key = left(md5(:n::text), 16);
