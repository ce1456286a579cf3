\set n random(1, :rows)
SELECT cell.* FROM documents d, jsonb_each_text(doc) cell WHERE d.key = left(md5(:n::text), 16);
