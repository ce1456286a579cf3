# A large COPY in random order takes bounded memory, and survives a kill straight after its commit.
#
# WIDECOL_LOAD_CELLS sets the size, in whole rows of 20 cells.

use strict;
use warnings;

use Test::More;
use Widecol::Server;

my $rows = int(($ENV{WIDECOL_LOAD_CELLS} // 4_000_000) / 20);
my $cells = $rows * 20;
my $limit_mb = 256;

my $server = Widecol::Server->launch('load', 'fsync = on', 'statement_timeout = 0', 'jit = off');

# Each row has ten columns in two versions. Multiplying by a prime shuffles the cells.
$server->query(<<"END");
CREATE FOREIGN TABLE wide (k text, q0 text OPTIONS (column 'a:q0'), q9 text OPTIONS (column 'b:q9'))
	SERVER widecol OPTIONS (families 'a, b');
CREATE FOREIGN TABLE cells (k text, family text, qualifier text, ts bigint, value text)
	SERVER widecol OPTIONS (layout 'cells', source 'wide');

CREATE FUNCTION key_of(r bigint) RETURNS text RETURN to_hex(hashint8extended(r, 0));
CREATE FUNCTION value_of(r bigint, q bigint, ts bigint) RETURNS text
	RETURN 'value ' || hashint8extended(r, q * 10 + ts)::text;

CREATE VIEW input AS
	SELECT key_of(r) AS k, CASE WHEN q < 5 THEN 'a' ELSE 'b' END AS family, 'q' || q AS qualifier,
		   ts, value_of(r, q, ts) AS value
	FROM (SELECT generate_series(1::bigint, $cells) * 2654435761 % $cells) shuffled (n),
		 LATERAL (SELECT n / 20, n / 2 % 10, n % 2 + 1) place (r, q, ts);
END

sub digest_of
{
	my ($rows_sql) = @_;
	return "SELECT count(*), sum(hash_record_extended(x, 0)) FROM ($rows_sql) x";
}

$server->in_bounded_memory(
	'COPY', $limit_mb,
	'COPY cells FROM STDIN',
	'COPY (TABLE input) TO STDOUT'
);
$server->kill_all;
$server->start;
note 'on disk: ', $server->query("SELECT pg_size_pretty(sum(bytes)) FROM widecol.files('wide')");

my $every_cell = $server->query(digest_of('TABLE input'));
like($every_cell, qr/^$cells\|/, 'the input has the size that was asked for');
is($server->in_bounded_memory('layout cells', $limit_mb, digest_of('TABLE cells')),
	$every_cell, 'every cell is there');
is(
	$server->in_bounded_memory(
		'scan', $limit_mb, digest_of("SELECT * FROM widecol.scan('wide', versions => NULL)")
	),
	$every_cell,
	'scan returns every cell'
);

sub every_row_at
{
	my ($ts) = @_;
	return $server->query(
		digest_of(
			"SELECT key_of(r), value_of(r, 0, $ts), value_of(r, 9, $ts)
			 FROM generate_series(0, $rows - 1) r"
		)
	);
}
is($server->in_bounded_memory('layout rows', $limit_mb, digest_of('TABLE wide')),
	every_row_at(2), 'every row has its newest values');
is(
	$server->in_bounded_memory(
		'as_of', $limit_mb, digest_of('SELECT * FROM widecol.as_of(NULL::wide, 1)')
	),
	every_row_at(1),
	'as_of has the older ones'
);

# Each pair is a lookup of row r and the answer to it.
my %lookups = (
	'a key lookup' => ['(SELECT q9 FROM wide WHERE k = key_of(r))', 'value_of(r, 9, 2)'],
	get => [
		"ARRAY(SELECT value FROM widecol.get('wide', key_of(r)))",
		'ARRAY(SELECT value_of(r, q, 2) FROM generate_series(0, 9) q)'
	],
	versions => [
		"ARRAY(SELECT value FROM widecol.versions('wide', key_of(r), 'a:q3'))",
		'ARRAY[value_of(r, 3, 2), value_of(r, 3, 1)]'
	],
	history => [
		"ARRAY(SELECT cells ->> 'b:q7' FROM widecol.history('wide', key_of(r)))",
		'ARRAY[value_of(r, 7, 1), value_of(r, 7, 2)]'
	],
	get_json => ["widecol.get_json('wide', key_of(r)) #>> '{b:q5, 1}'", 'value_of(r, 5, 1)']
);
for my $name (sort keys %lookups)
{
	my ($lookup, $answer) = @{$lookups{$name}};
	is(
		$server->query(
			"SELECT count(*) FROM (SELECT n * ($rows - 1) / 200 FROM generate_series(1::bigint, 200) n) s (r)
			 WHERE $lookup = $answer"
		),
		200,
		"$name finds sampled rows"
	);
}

done_testing();
