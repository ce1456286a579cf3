\set n random(0, 999)
SELECT at, temperature, humidity FROM series WHERE device = :n ORDER BY at DESC LIMIT 10;
