# Concurrent writes that read lose no update, and a large UPDATE takes bounded memory and locks.
#
# WIDECOL_UPDATE_ROWS sets the size of the large UPDATE.

use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Widecol::Server;

my $server = Widecol::Server->launch('concurrent_changes', 'statement_timeout = 0', 'jit = off');

$server->query(<<'END');
CREATE FOREIGN TABLE counters (k int, n bigint, trail text) SERVER widecol;
CREATE FOREIGN TABLE cells (k int, family text, qualifier text, ts bigint, value text)
	SERVER widecol OPTIONS (layout 'cells', source 'counters');
CREATE TABLE ledger (k int, way text);

CREATE FUNCTION swap(key int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	old bigint;
BEGIN
	LOOP
		old = (SELECT n FROM counters WHERE k = key);
		EXIT WHEN widecol.check_and_put('counters', key::text, 'f:n', old::text, 'f:n', (old + 1)::text);
	END LOOP;
END $$;
END

# Each way adds one to counter :k, and records that in an ordinary table in the same transaction.
my %ways = (
	increment => "SELECT widecol.increment('counters', :k::text, 'f:n');",
	update => 'UPDATE counters SET n = n + 1 WHERE k = :k;',
	join => 'UPDATE counters SET n = n + 1 FROM generate_series(1, 2) WHERE k = :k;',
	check_and_put => 'SELECT swap(:k);',
	for_update => "SELECT n AS seen FROM counters WHERE k = :k FOR UPDATE \\gset\n"
	  . 'UPDATE counters SET n = :seen + 1 WHERE k = :k;',
	replace => "SELECT FROM counters WHERE k = :k FOR UPDATE;\n"
	  . "WITH old AS (DELETE FROM counters WHERE k = :k RETURNING *)\n"
	  . 'INSERT INTO counters SELECT k, n + 1, trail FROM old;'
);
my $directory = PostgreSQL::Test::Utils::tempdir();
my @scripts;

sub add_script
{
	my ($name, $weight, $sql) = @_;
	append_to_file("$directory/$name", "\\set k random(1, 3)\n$sql\n");
	push @scripts, "--file=$directory/$name\@$weight";
	return;
}
add_script($_, 10, "BEGIN;\n$ways{$_}\nINSERT INTO ledger VALUES (:k, '$_');\nCOMMIT;")
  for sort keys %ways;
add_script('append', 10,
	"INSERT INTO ledger SELECT :k, 'append' FROM widecol.append('cells', :k::text, 'f:trail', '.');"
);
add_script('rollback', 5, "BEGIN;\n$ways{update}\nROLLBACK;");
add_script('put', 10, "SELECT widecol.put('counters', :k::text, 'f:other', 'x');");
add_script('flush', 2, "SELECT widecol.flush('counters');");
add_script('compact', 1, "SELECT widecol.compact('counters');");

for my $level ('read committed', 'repeatable read', 'serializable')
{
	$server->query(
		"TRUNCATE counters, ledger; INSERT INTO counters SELECT generate_series(1, 3), 0, ''");
	local $ENV{PGOPTIONS} = '-c default_transaction_isolation=' . $level =~ s/ /\\ /r;
	command_checks_all(
		[
			'pgbench', '--no-vacuum',
			'--client=6', '--transactions=150',
			'--random-seed=1', '--max-tries=' . ($level eq 'read committed' ? 1 : 10_000),
			@scripts, $server->connstr('postgres')
		],
		0,
		[qr{processed: 900/900}],
		[],
		"every transaction gets through under $level"
	);
	is(
		$server->query('SELECT k, n, length(trail) FROM counters ORDER BY k'),
		$server->query(
			"SELECT k, count(*) FILTER (WHERE way <> 'append'), count(*) FILTER (WHERE way = 'append')
			 FROM ledger GROUP BY k ORDER BY k"
		),
		"no update is lost under $level"
	);
}

my $rows = $ENV{WIDECOL_UPDATE_ROWS} // 500_000;
$server->query(<<"END");
CREATE FOREIGN TABLE big (k bigint, n bigint, padding text) SERVER widecol;
INSERT INTO big SELECT i, i, md5(i::text) FROM generate_series(1, $rows) i;
END

for my $change ('UPDATE big SET n = n + 1', 'DELETE FROM big WHERE n % 2 = 0')
{
	my $locks = $server->in_bounded_memory($change, 256,
		"BEGIN; $change; SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid(); COMMIT");
	cmp_ok($locks, '<', 100, "$change holds few locks");
}
is(
	$server->query('SELECT count(*), bool_and(n = k + 1 AND padding = md5(k::text)) FROM big'),
	int($rows / 2) . '|t',
	'every row was changed once'
);

done_testing();
