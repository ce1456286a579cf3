SELECT avg(q00) FROM numbers;
