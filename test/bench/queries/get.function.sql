\set n random(1, :rows)
SELECT qualifier, value FROM widecol.get('public.cells', left(md5(:n::text), 16));
