package Bench::Standard;

# The jobs on the standard data: sparse rows of versioned cells.

use strict;
use warnings;

use List::Util qw(sum);

use Bench::Compare qw(@PAIR in_turns same_contents loads scans lookups writes);
use Bench::Data qw(rows load make_ready add_standard_extras);
use Bench::Report qw(ratio);
use Bench::Server qw(sql query_file start_pgbench settle);

my $loaded;

# Loads the data, unless an earlier job has.
sub prepare
{
	return if $loaded++;
	load($_, 'cells') for @PAIR;
	make_ready('cells');
	add_standard_extras();
	return settle();
}

sub copy
{
	my ($seconds, $disk, $wal) = loads('cells');
	ratio('COPY, until durable and readable', 'cells', 's', @$seconds, 3);
	ratio('Bytes on disk', 'cells', 'MB', @$disk, 10);
	ratio('PostgreSQL WAL for the load', 'cells', 'MB', @$wal, 8);
	$loaded = 1;
	return add_standard_extras();
}

sub get
{
	prepare();
	my ($ours, $cells, $jsonb, $function, $constants) =
	  lookups('get', 'cells', [4], @PAIR, qw(jsonb function constants));
	ratio('Newest cells of one row, 4 clients', 'cells', 'rows/s', $ours, $cells, 2.5);
	ratio('Newest cells of one row, 4 clients', 'jsonb', 'rows/s', $ours, $jsonb, 1.2);
	ratio('The limit: ten constant rows, 4 clients', 'cells', 'rows/s', $constants, $cells);
	ratio('widecol.get, 4 clients', 'the query', 'rows/s', $function, $ours, 1);
	return ratio('One row as a document, 4 clients',
		'jsonb', 'rows/s', lookups('document', 'cells', [4], qw(widecol jsonb)));
}

sub scan
{
	prepare();
	my ($ours, $cells, $function) = scans('newest', @PAIR, 'function');
	ratio('Scan of newest versions', 'cells', 'ms', $ours, $cells, 10);
	ratio('widecol.scan', 'the query', 'ms', $function, $ours, 1);
	ratio('Scan of every version through an expression',
		'cells', 'ms', scans('versions', @PAIR), 1.5);
	ratio('count, min and max', 'cells', 'ms', scans('aggregates', @PAIR), 5);
	return ratio('avg of one sparse typed column',
		'jsonb', 'ms', scans('average', qw(widecol jsonb)), 2);
}

sub parallel
{
	prepare();
	sql('parallel',
		'SET max_parallel_workers_per_gather = 2; SET parallel_leader_participation = off');
	return ratio('Scan of every version, two workers',
		'one process', 'ms', scans('versions', qw(parallel widecol)), 1.6);
}

sub planning_micros
{
	my ($side) = @_;
	my $explain = "EXPLAIN (SUMMARY) SELECT qualifier, ts, value FROM cells WHERE key = '%016x';\n";
	my @millis = sql($side, join '', map { sprintf $explain, rand 2**64 } 1 .. 1000) =~
	  /^Planning Time: ([\d.]+)/mg;
	return 1000 * sum(@millis) / @millis;
}

sub planning
{
	prepare();
	ratio('Planning a lookup', 'cells', 'µs', in_turns(\&planning_micros, @PAIR), 1);
	return ratio('Unprepared lookup, 1 client',
		'cells', 'rows/s', lookups('lookup', 'cells', [1, '--protocol=simple'], @PAIR));
}

sub insert
{
	prepare();
	ratio('Random inserts, 1,000 a transaction, 2 clients',
		'cells', 'cells/s', map({ 1000 * $_ } writes(['insert'], 'cells', 2, 75, @PAIR)), 5);
	return same_contents('cells');
}

sub put
{
	prepare();

	# The function writes the query's cells again, which leaves the table's contents as they are.
	my ($ours, $cells, $function) = writes(['put'], 'cells', 1, 1000, @PAIR, 'function');
	ratio('One durable put, 1 client', 'cells', 'puts/s', $ours, $cells, 1);
	ratio('One durable put, 8 clients',
		'cells', 'puts/s', writes(['put'], 'cells', 8, 500, @PAIR), 1.15);
	ratio('widecol.put, 1 client', 'the query', 'puts/s', $function, $ours, 1);
	return same_contents('cells');
}

# This writes to the widecol table alone, so no comparison of contents can follow it.
sub mixed
{
	prepare();
	my $seconds = $ENV{ROUNDS} * $ENV{DURATION} + 2;
	my $writer = start_pgbench(
		'writer', 1, '--rate=100', "--time=$seconds",
		'--define=rows=' . rows('cells'),
		'--file=' . query_file('writer', 'insert')
	);
	sleep 1;
	my ($busy) = lookups('get', 'cells', [1], 'widecol');
	$writer->();
	sql('widecol', "SELECT widecol.compact('cells')");
	settle();
	return ratio(
		'Reads under 100,000 writes a second, 1 client',
		'compact, quiet',
		'rows/s', $busy, lookups('get', 'cells', [1], 'widecol'), 0.67
	);
}

1;
