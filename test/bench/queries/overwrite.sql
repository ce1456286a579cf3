-- Ten columns each of 100 scattered rows. The rows repeat, so old versions turn into garbage.
\set salt random(0, :rows / 100)
\set first 1000 * random(0, least(99, :rows * 30 / 1000 - 1))
INSERT INTO stream (key, family, qualifier, value)
SELECT lpad(to_hex(hashint8extended(i % 1000 / 10, :salt)), 16, '0'), 'f', 'q0' || i % 10, value
FROM pool WHERE i >= :first AND i < :first + 1000;
