-- The same work for the client and the executor, with nothing to look up.
\set n random(1, :rows)
SELECT qualifier, value
FROM (VALUES ('q00', '1535.60'), ('q13', 'choose right book'), ('q20', '641.66'),
    ('q31', 'check account land'), ('q42', '9508.54'), ('q53', 'open water'), ('q64', '7310.25'),
    ('q75', 'early winter light'), ('q86', '2204.90'), ('q97', 'simple answer here'))
    cells (qualifier, value)
WHERE left(md5(:n::text), 16) <> '';
