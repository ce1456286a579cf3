package Bench::RocksDB;

# What an embedded engine does with keys and values of the standard data's sizes, with no SQL.

use strict;
use warnings;

use File::Path qw(remove_tree);

use Bench::Data qw(rows);
use Bench::Report qw(observation figure);
use Bench::Server qw(run);

sub db_bench
{
	my $directory = "$ENV{PGHOST}/rocksdb";
	unless (grep { -x "$_/db_bench" } split /:/, $ENV{PATH})
	{
		print "RocksDB is left out: db_bench (Debian's rocksdb-tools) is not installed.\n";
		return;
	}
	my $cells = 30 * rows('cells');
	my @common = (
		"--db=$directory", "--num=$cells", "--duration=$ENV{DURATION}",
		qw(--key_size=28 --value_size=12 --compression_type=lz4 --cache_size=1073741824 --seed=1)
	);
	run('db_bench', @common, qw(--benchmarks=fillseq --duration=0 --disable_wal --batch_size=1000));
	for (
		['scan', 'readseq'],
		['seek and read 30 keys, 4 threads', qw(seekrandom --seek_nexts=29 --threads=4)],
		['durable put, 1 thread', 'overwrite'],
		['durable put, 8 threads', qw(overwrite --threads=8)],
		['puts in durable 1,000s, 2 threads', qw(overwrite --batch_size=1000 --threads=2)]
	  )
	{
		my ($description, $benchmark, @options) = @$_;
		my ($rate) = run('db_bench', @common, qw(--use_existing_db --sync),
			"--benchmarks=$benchmark", @options) =~ m{micros/op (\d+) ops/sec}
		  or die "db_bench gave no rate for $benchmark.\n";
		observation("RocksDB: $description", figure($rate) . ' ops/s');
	}
	remove_tree($directory);
	return;
}

1;
