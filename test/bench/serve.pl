# Loads the standard data into the scratch server, for profiling by hand. See docs/benchmarks.md.

use strict;
use warnings;

use Bench::Data qw(rows load make_ready add_standard_extras copy_statement);
use Bench::Server qw(slurp sql restart);

sql('widecol', slurp('test/bench/settings.sql'));
restart('widecol_fdw');
printf "%s: loaded in %.1f s\n", $_, load($_, 'cells') for qw(widecol ordinary);
make_ready('cells');
add_standard_extras();

print <<"END";
Try these, and the same with PGOPTIONS=-csearch_path=ordinary,public for the peers:
  export PGHOST=$ENV{PGHOST} PGUSER=postgres
  psql -c '\\timing' -f test/bench/queries/newest.sql
  pgbench -n -M prepared -c 4 -j 4 -T 10 -D rows=@{[rows('cells')]} -f test/bench/queries/get.sql
  psql -c '\\timing' -c "TRUNCATE cells" -c "@{[copy_statement('cells')]}"
END
