\set n random(:rows + 1, 1000000000000000)
\set ts 1800000000000000 + random(0, 1000000000000)
\set value random(0, 9999999)
-- pgbench would take the qualifier for a variable if it followed the colon.
SELECT widecol.put('public.cells', left(md5(:n::text), 16), 'f:' || 'q00', :value, :ts);
