# The server is killed at random moments under concurrent writers. Every acknowledged commit must
# survive, and the tables must equal an ordinary twin that was written in the same transactions.
#
# WIDECOL_SEED picks the workload and WIDECOL_CRASHES says how many crashes there are.

use strict;
use warnings;

use Test::More;
use Time::HiRes qw(sleep);
use Widecol::Server qw(eventually);

my $seed = $ENV{WIDECOL_SEED} // 1;
my $crashes = $ENV{WIDECOL_CRASHES} // 12;
my @writers = 1 .. 4;
srand $seed;

my $server = Widecol::Server->launch(
	'crash',
	'fsync = on',
	'restart_after_crash = on',
	'deadlock_timeout = 50ms',
	'widecol.memtable_budget = 1MB',
	'widecol.write_buffer = 64kB'
);

$server->query(<<'END');
CREATE FOREIGN TABLE a (k text, family text, qualifier text, ts bigint, value text) SERVER widecol
	OPTIONS (layout 'cells', families 'two, every', versions '2', "every.versions" 'all');
CREATE FOREIGN TABLE b (k text, family text, qualifier text, ts bigint, value text) SERVER widecol
	OPTIONS (layout 'cells', families 'two, every', versions '2', "every.versions" 'all',
			 compression 'zstd');
CREATE FOREIGN TABLE ledger (id text, writer int) SERVER widecol;

CREATE TABLE twin (tbl regclass, k text, family text, qualifier text, ts bigint, value text,
				   PRIMARY KEY (k, tbl, family, qualifier, ts));
CREATE TABLE ledger_twin (id text, writer int);

CREATE VIEW differences AS
	WITH stored AS (SELECT 'a'::regclass, * FROM a UNION ALL SELECT 'b', * FROM b)
	SELECT 'extra', x::text FROM (TABLE stored EXCEPT ALL TABLE twin) x UNION ALL
	SELECT 'lost', x::text FROM (TABLE twin EXCEPT ALL TABLE stored) x UNION ALL
	SELECT 'extra', x::text FROM (TABLE ledger EXCEPT ALL TABLE ledger_twin) x UNION ALL
	SELECT 'lost', x::text FROM (TABLE ledger_twin EXCEPT ALL TABLE ledger) x;

CREATE PROCEDURE put_twin(t regclass, keys text[], f text, q text, at bigint, v text) AS $$
	INSERT INTO twin SELECT t, k, f, q, at, v FROM unnest(keys) k
		ON CONFLICT ON CONSTRAINT twin_pkey DO UPDATE SET value = v;
	DELETE FROM twin WHERE f = 'two' AND ctid = ANY (ARRAY(
		SELECT old.ctid FROM unnest(keys) wanted, LATERAL (
			SELECT ctid FROM twin WHERE (k, tbl, family, qualifier) = (wanted, t, f, q)
			ORDER BY ts DESC OFFSET 2) old));
$$ LANGUAGE sql;

CREATE PROCEDURE put(t regclass, key text, f text, q text, at bigint, v text) AS $$
	SELECT widecol.put(t, key, f || ':' || q, v, at);
	CALL put_twin(t, ARRAY[key], f, q, at, v);
$$ LANGUAGE sql;

CREATE PROCEDURE bulk_load(t regclass, writer int, at bigint, v text) AS $$
DECLARE
	keys text[] := ARRAY(SELECT n * 7 % 600 || '/' || writer FROM generate_series(1, 600) n);
BEGIN
	EXECUTE format($q$INSERT INTO %s SELECT unnest($1), 'two', 'q0', $2, $3$q$, t) USING keys, at, v;
	CALL put_twin(t, keys, 'two', 'q0', at, v);
END $$ LANGUAGE plpgsql;

CREATE PROCEDURE remove(t regclass, key text, name text, low bigint, high bigint) AS $$
	SELECT widecol.delete(t, key, ARRAY[name], low, high);
	DELETE FROM twin WHERE (k, tbl) = (key, t) AND ts >= low AND ts < high
		AND name IN ('*', family, family || ':' || qualifier);
$$ LANGUAGE sql;
END

sub pick
{
	my @choices = @_;
	return $choices[rand @choices];
}

# Writers have rows of their own, so that the twin needs no locking. On the one row they share,
# they write separate cells.
sub random_write
{
	my ($writer, $id) = @_;
	my ($table, $family, $qualifier) = (pick('a', 'b'), pick('two', 'every'), pick('q0', 'q1', ''));
	my ($key, $ts, $dice) = (pick(0 .. 19) . "/$writer", pick(1 .. 8), rand 100);
	my $columns = pick('*', $family, ("$family:$qualifier") x 3);

	return
	  "CALL put('$table', '$key', '$family', '$qualifier', $ts, repeat('$id ', ${\ pick(0, 1, 9, 900)}));"
	  if $dice < 68;
	return "CALL put('$table', 'shared', 'every', '$writer', $ts, '$id');" if $dice < 76;
	return "CALL remove('$table', '$key', '$columns', $ts, $ts + ${\ pick(1, 3, 9)});"
	  if $dice < 96;
	return "CALL bulk_load('$table', $writer, $ts, repeat('$id ', 30));" if $dice < 99.8;
	return "TRUNCATE b; DELETE FROM twin WHERE tbl = 'b'::regclass;";
}

sub random_transaction
{
	my ($writer, $id) = @_;
	my @steps = map { "INSERT INTO $_ VALUES ('$id', $writer);" } 'ledger', 'ledger_twin';
	for (0 .. rand 4)
	{
		my $write = random_write($writer, $id);
		push @steps,
		  pick(
			$write, $write,
			"SAVEPOINT s; $write RELEASE s;",
			"SAVEPOINT s; $write ROLLBACK TO s;"
		  );
	}
	return join "\n", 'BEGIN;', @steps, "\\echo ending $id",
	  rand 10 < 1 ? "ROLLBACK;\n" : "COMMIT;\n";
}

sub random_upkeep
{
	my $table = pick('a', 'b', 'ledger');
	return pick("SELECT widecol.flush('$table');", "SELECT widecol.compact('$table');",
		'CHECKPOINT;')
	  . " SELECT pg_sleep(${\ rand 0.2});\n";
}

my @ways_to_crash = (
	['SIGKILL of every process' => sub { $server->kill_all; $server->start }],
	['immediate shutdown' => sub { $server->stop('immediate'); $server->start }],
	[
		'SIGKILL of one process' => sub {
			my $offset = -s $server->logfile;
			my @pids = split ' ', $server->query(
				q{SELECT pid FROM pg_stat_activity
				  WHERE application_name = 'writer' OR backend_type LIKE 'widecol%' ORDER BY pid}
			);
			kill 'KILL', pick(@pids);
			$server->wait_for_log(qr/database system is ready to accept/, $offset);
		}
	],
	[
		'SIGKILL, and again straight after recovery' => sub {
			for (1 .. 2) { $server->kill_all; $server->start }
		}
	]
);

# A deadlock aborts its transaction, and the rest of that transaction then fails as well.
my %harmless = map { $_ => 1 } qw(40P01 25P02 3B001);

sub committed
{
	return $server->query('SELECT count(*) FROM ledger_twin');
}

for my $round (1 .. $crashes)
{
	my ($way, $crash) = @{$ways_to_crash[$round % @ways_to_crash]};
	my $name = "seed $seed, round $round, $way";
	my $goal = committed() + pick(20 .. 250);

	my @scripts = (
		"SELECT * FROM differences LIMIT 5; SELECT pg_sleep(0.1);\n" x 2000,
		join '', map { random_upkeep() } 1 .. 2000
	);
	for my $writer (@writers)
	{
		push @scripts, join '', "SET application_name = writer;\n",
		  map { random_transaction($writer, "$round.$writer.$_") } 1 .. 2000;
	}
	my @clients = map { $server->spawn($_) } @scripts;

	ok(eventually(sub { committed() >= $goal }), "$name: the writers make progress");
	sleep rand 0.1;
	$crash->();

	my ($output, @errors) = ('');
	for my $client (@clients)
	{
		my ($printed, @sqlstates) = $client->();
		$output .= $printed;
		push @errors, grep { !$harmless{$_} } @sqlstates;
	}
	is("@errors", '', "$name: no statement failed");
	is(join("\n", $output =~ /^((?:lost|extra)\|.*)/mg), '', "$name: readers saw the twin's cells");

	my @acknowledged = $output =~ /^ending (\S+)\nCOMMIT$/mg;
	my %stored = map { $_ => 1 } split "\n", $server->query('SELECT id FROM ledger');
	ok(@acknowledged, "$name: commits were acknowledged");
	is(join(' ', grep { !$stored{$_} } @acknowledged), '', "$name: each of them is there");
	is($server->query('SELECT * FROM differences LIMIT 5'), '', "$name: the tables equal the twin");
}

$server->query("SELECT widecol.compact(t) FROM unnest('{a, b, ledger}'::regclass[]) t");
$server->restart;
is($server->query('SELECT * FROM differences LIMIT 5'), '', 'compaction changes nothing');
$server->holds_only(['a', 'b', 'ledger'], 'the crashes leaked no file');

done_testing();
