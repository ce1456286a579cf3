SELECT sum(octet_length(value) + (ts % 7)::int) FROM cells;
