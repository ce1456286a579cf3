# Dumping and restoring take bounded memory, whatever the number of cells or the size of a value.
#
# WIDECOL_DUMP_CELLS sets the number.

use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Widecol::Server;

my $cells = $ENV{WIDECOL_DUMP_CELLS} // 1_000_000;
my $server = Widecol::Server->launch('size', 'statement_timeout = 0',
	'jit = off', 'widecol.write_buffer = 8MB');
my $file = PostgreSQL::Test::Utils::tempdir() . '/cells';

$server->query(<<'END');
CREATE FOREIGN TABLE t (k text, family text, qualifier text, ts bigint, value bytea)
	SERVER widecol OPTIONS (layout 'cells', versions 'all');
END

# The query is pg_dump's own. With temp_file_limit at 0 it cannot buffer its rows on disk either.
sub round_trip
{
	my ($name, $limit_mb) = @_;
	my $digest = 'SELECT count(*), sum(hash_record_extended(t, 0)) FROM t';
	my $before = $server->query($digest);
	my $condition =
	  $server->query('SELECT extcondition[1] FROM pg_extension WHERE extconfig IS NOT NULL');
	{
		local $ENV{PGOPTIONS} = '-c temp_file_limit=0';
		$server->in_bounded_memory("dumping $name",
			$limit_mb, "\\copy (SELECT * FROM widecol.dump $condition) TO '$file'");
	}
	note sprintf '%s: the dump has %.1f MB', $name, (-s $file) / 2**20;
	$server->query('TRUNCATE t');
	$server->in_bounded_memory("restoring $name", $limit_mb, "\\copy widecol.dump FROM '$file'");
	is($server->query($digest), $before, "$name: all is restored");
	$server->query('TRUNCATE t');
	return;
}

# Half are rows of ten columns, and half are versions of a single column.
$server->query(<<"END");
INSERT INTO t SELECT CASE WHEN n % 2 = 0 THEN 'row ' || n / 20 ELSE 'deep' END, 'f',
	CASE WHEN n % 2 = 0 THEN 'q' || n % 20 ELSE '' END, n, repeat(hashint4(n)::text, 6)::bytea
FROM (SELECT generate_series(1, $cells)) s (n);
END
round_trip('many cells', 64);
cmp_ok(-s $file, '<', 25 * $cells, 'the dump is less than half the size of the values');

# Blocks that repeat only after a megabyte defeat the compression.
$server->query(<<'END');
INSERT INTO t SELECT repeat('k', 65536), 'f', repeat('q', 65536), 1, string_agg(block, '')
FROM (SELECT string_agg(sha512(n::text::bytea), '') FROM generate_series(1, 16384) n) b (block),
	generate_series(1, 128);
END
round_trip('the largest cell', 1280);

done_testing;
