# Without shared_preload_libraries, the error gives commands that put it right.

use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Test::More;
use Widecol::Server;

my $server = bless PostgreSQL::Test::Cluster->new('preload'), 'Widecol::Server';
$server->init;
$server->start;

my $error = $server->error_of('CREATE EXTENSION widecol_fdw');
like($error, qr/ERROR:  55000: .*restart/si, 'CREATE EXTENSION is refused and asks for a restart');
is($server->query("SELECT to_regnamespace('widecol')"), '', 'it leaves nothing behind');

my ($command) = $error =~ /(ALTER SYSTEM SET shared_preload_libraries .*'(?:;|$))/m;
ok($command, 'the error gives the command') or diag $error;
$server->query($command);
$server->restart;
is(
	$server->query(
		q{
		CREATE EXTENSION widecol_fdw;
		CREATE FOREIGN TABLE t (k text, v text) SERVER widecol;
		INSERT INTO t VALUES ('key', 'value');
		TABLE t}
	),
	'key|value',
	'after that command the extension works'
);

$server->query('ALTER SYSTEM RESET shared_preload_libraries');
$server->restart;
like(
	$server->error_of($_),
	qr/ERROR:  55000: .*shared_preload_libraries/s,
	"once the library is taken away, so is refused: $_"
) for 'TABLE t', "INSERT INTO t VALUES ('a', 'b')", "SELECT widecol.get('t', 'key')";

$server->query($command);
$server->restart;
is($server->query('TABLE t'), 'key|value', 'the data is there when the library is back');

done_testing();
