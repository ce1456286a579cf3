SELECT count(*), sum(octet_length(value)) FROM widecol.scan('public.cells');
