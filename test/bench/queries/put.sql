\set n random(:rows + 1, 1000000000000000)
\set ts 1800000000000000 + random(0, 1000000000000)
\set value random(0, 9999999)
INSERT INTO cells (key, family, qualifier, ts, value)
VALUES (left(md5(:n::text), 16), 'f', 'q00', :ts, :value);
