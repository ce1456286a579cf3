# A thousand partitions do not need a file descriptor each.

use strict;
use warnings;

use Test::More;
use Widecol::Server;

my $tables = 1000;
my $server = Widecol::Server->launch(
	'many',
	'max_files_per_process = 64',
	'max_locks_per_transaction = 256',
	'jit = off',
	'wal_keep_size = 1GB'
);
my $standby = $server->launch_standby('standby', 'widecol.max_open_tables = 16');

$server->query(<<"END");
CREATE TABLE parent (k int, v text) PARTITION BY RANGE (k);
CREATE TABLE twin (k int, v text);
SELECT format('CREATE FOREIGN TABLE p%s PARTITION OF parent FOR VALUES FROM (%s) TO (%s) SERVER widecol',
			  n, n * 10, n * 10 + 10) FROM generate_series(0, $tables - 1) n \\gexec
END

sub write_everywhere
{
	my ($digit) = @_;
	return $server->query(
		"WITH r AS (INSERT INTO twin SELECT n * 10 + $digit, md5(n::text)
					FROM generate_series(0, $tables - 1) n RETURNING *)
		 INSERT INTO parent TABLE r"
	);
}

sub equals_twin
{
	my ($node, $partitions, $name) = @_;
	my $digest = "SELECT count(*), sum(hashtext(k || v)) FROM %s WHERE k < $partitions * 10";
	my ($found, $wanted) = map { $node->query(sprintf $digest, $_) } 'parent', 'twin';
	return is($found, $wanted, "$name: the partitions equal the twin");
}

write_everywhere(1);
$server->query("SELECT widecol.flush(('p' || n)::regclass) FROM generate_series(0, $tables - 1) n");
write_everywhere(2);
is($server->query('SELECT count(*) FROM parent'), 2 * $tables, 'every partition has its rows');
equals_twin($server, $tables, 'in files and logs');
$standby->catch_up_with($server);
equals_twin($standby, 60, 'on a standby with few slots');

$server->kill_all;
$server->start;
equals_twin($server, $tables, 'after a crash');

$server->query('DROP TABLE parent');
$server->holds_only([], 'dropping them frees their files');
$standby->mirrors($server, 'on the standby too');

done_testing();
