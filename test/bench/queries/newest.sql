SELECT count(*), sum(octet_length(value)) FROM cells WHERE version = 1;
