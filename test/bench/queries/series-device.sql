\set n random(0, 999)
SELECT count(*), max(temperature), min(humidity) FROM series WHERE device = :n;
