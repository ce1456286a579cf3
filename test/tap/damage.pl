# A missing or damaged file is an error, never an empty or shorter table. The table can still be
# dropped, and others are unaffected.

use strict;
use warnings;

use File::Basename qw(basename);
use PostgreSQL::Test::Utils;
use Test::More;
use Widecol::Server;

# With no workers, nothing flushes a log or replaces a file behind the test's back.
my $server = Widecol::Server->launch('damage', 'widecol.workers = 0');

sub flip_byte
{
	my ($path, $offset) = @_;
	open my $file, '+<:raw', $path or die "$path: $!";
	seek $file, $offset, 0;
	read $file, my $byte, 1 or die "$path is too short";
	seek $file, $offset, 0;
	print {$file} $byte ^ "\x10";
	return close $file;
}

# What remains is a sound file, as far as the file itself can tell.
sub cut_last_record
{
	my ($path) = @_;
	my ($bytes, $start, $end) = (slurp_file($path), 0, 0);
	($start, $end) = ($end, $end + 22 + unpack 'xV', substr $bytes, $end)
	  while $end < length $bytes;
	return $start > 0 && $end == length $bytes && truncate $path, $start;
}

my %harms = (
	missing => sub { unlink $_[0] },
	emptied => sub { truncate $_[0], 0 },
	halved => sub { truncate $_[0], (-s $_[0]) / 2 },
	first_byte => sub { flip_byte($_[0], 0) },
	middle_byte => sub { flip_byte($_[0], int((-s $_[0]) / 2)) },
	last_byte => sub { flip_byte($_[0], (-s $_[0]) - 1) },
	last_record => \&cut_last_record
);

# Each table is named after the kind of file that is harmed and the harm.
my @cases = (
	(map { ['sstable', $_] } grep { $_ ne 'last_record' } sort keys %harms),
	(map { (['manifest', $_], ['wal', $_]) } sort keys %harms),
	['all', 'missing']
);

my %paths;
for my $case (@cases, ['no', 'harm'])
{
	my $table = join '_', @$case;
	$paths{$table} = $server->query(<<"END");
CREATE FOREIGN TABLE $table (k text, v text) SERVER widecol;
INSERT INTO $table SELECT n, md5(n::text) FROM generate_series(1, 1000) n;
SELECT widecol.flush('$table') \\gset
INSERT INTO $table VALUES ('logged', 'first');
INSERT INTO $table VALUES ('logged', 'second');
SELECT path FROM widecol.files('$table') WHERE '$case->[0]' IN (kind, 'all');
END
}
$server->stop;

for my $case (@cases)
{
	my $table = join '_', @$case;
	my @paths = split "\n", $paths{$table} or die "$table has no such file";
	$harms{$case->[1]}->($server->data_dir . "/$_") or die "$_: $!" for @paths;
}
$server->start;

for my $case (@cases)
{
	my ($kind, $harm) = @$case;
	my $table = "${kind}_$harm";
	my $error = $server->error_of("SELECT count(v) FROM $table");
	like($error, qr/ERROR:  XX001/, "$table: reading is an error");
	my $found = $server->query("SELECT coalesce(path, 'unnamed') FROM widecol.verify('$table')");
	if ($kind eq 'all' || "$kind $harm" eq 'manifest missing')
	{
		is($found, 'unnamed', "$table: verify finds it");
	}
	else
	{
		like($error, qr/\Q${\ basename($paths{$table})}/, "$table: it names the file");
		is($found, $paths{$table}, "$table: so does verify");
	}
	is($server->error_of("DROP FOREIGN TABLE $table"), '', "$table: it can be dropped");
}

is($server->query('SELECT count(v) FROM no_harm'), 1001, 'the unharmed table is whole');
is($server->query("SELECT * FROM widecol.verify('no_harm')"), '', 'and verifies');
$server->holds_only(['no_harm'], 'the files of the dropped tables are gone');

done_testing();
