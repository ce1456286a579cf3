# A standby's session goes on when replay removes a file whose descriptor it had to give up.

use strict;
use warnings;

use Test::More;
use Widecol::Server;

my $primary = Widecol::Server->launch('primary', 'max_files_per_process = 64');
$primary->query(
	"CREATE FOREIGN TABLE t (k text) SERVER widecol; BEGIN;"
	  . join('', map { "CREATE TABLE other$_ ();" } 1 .. 70)
	  . 'COMMIT'
);
my $standby = $primary->launch_standby('standby');
my $session = $standby->background_psql('postgres', on_error_stop => 0);
is($session->query_safe('SELECT count(*) FROM t'), 0, 'a session has read the manifest');
$session->query_safe(join '', map { "SELECT count(*) FROM other$_;" } 1 .. 70);

# The manifest names the first and last key of each run, so long keys soon have it rewritten.
my $manifest = "SELECT path FROM widecol.files('t') WHERE kind = 'manifest'";
my $first = $primary->query($manifest);
$primary->query("INSERT INTO t VALUES (repeat('$_', 60000)); SELECT widecol.flush('t')") for 1, 2;
isnt($primary->query($manifest), $first, 'the primary has replaced it');
$standby->catch_up_with($primary);
is(scalar $session->query('SELECT count(*) FROM t'), 2, 'the session finds the new one');
$session->quit;

done_testing();
