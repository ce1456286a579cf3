-- 1,000 cells, each in a new row at a random place among the others.
\set salt random(1, 1000000000000000)
\set first 1000 * random(0, least(99, :rows * 30 / 1000 - 1))
\set ts 1800000000000000 + random(0, 1000000000000)
INSERT INTO cells (key, family, qualifier, ts, value)
SELECT lpad(to_hex(hashint8extended(i, :salt)), 16, '0'), 'f', qualifier, :ts + i, value
FROM pool WHERE i >= :first AND i < :first + 1000;
