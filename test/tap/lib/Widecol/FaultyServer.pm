package Widecol::FaultyServer;

# A server whose widecol files are on a disk that fails on request, and that knows what was synced.
# faulty_disk.c is the other half.

use strict;
use warnings;
use parent 'Widecol::Server';

use List::Util qw(max min);
use PostgreSQL::Test::Utils;
use Widecol::Server qw(eventually);

my $SECTOR = 512;

sub launch
{
	my ($class, $name, @settings) = @_;
	return $class->SUPER::launch($name, 'fsync = on', @settings);
}

sub _disk_file
{
	my ($self, $name) = @_;
	return $self->basedir . "/disk/$name";
}

sub _environment
{
	my ($self) = @_;
	$self->_assume_all_synced if mkdir $self->_disk_file('');
	return (%ENV, LD_PRELOAD => $ENV{WIDECOL_FAULTY_DISK}, WIDECOL_DISK => $self->_disk_file(''));
}

sub start
{
	my ($self, @options) = @_;
	local %ENV = $self->_environment;
	return $self->SUPER::start(@options);
}

sub restart
{
	my ($self) = @_;
	$self->stop;
	return $self->start;
}

# Starts the server, and returns when a process has stalled or else when recovery is over.
sub start_until_stalled
{
	my ($self) = @_;
	my $offset = -s $self->logfile;
	local %ENV = $self->_environment;
	system_or_bail('pg_ctl', '--no-wait', '-D', $self->data_dir, '-l', $self->logfile, 'start');
	return eventually(sub { $self->stalled || $self->log_contains(qr/ready to accept/, $offset) });
}

# Makes the disk misbehave until heal(). A rule is [call, part of a path, action, odds], where
#   call    is create, open, read, write, cut, sync, remove or any;
#   action  is ENOSPC, EIO, short (write half), slow, or stall (wait for heal());
#   odds    says that one in so many calls is affected, and by default all are.
sub misbehave
{
	my ($self, @rules) = @_;
	unlink $self->_disk_file('stalled');
	append_to_file($self->_disk_file('draft'),
		join '', map { "@$_[0 .. 2] ${\ ($_->[3] // 1)}\n" } @rules);
	return rename $self->_disk_file('draft'), $self->_disk_file('rules');
}

sub heal
{
	my ($self) = @_;
	return unlink $self->_disk_file('rules');
}

# The first process that the present rules have stalled, if any.
sub stalled
{
	my ($self) = @_;
	my $file = $self->_disk_file('stalled');
	return -s $file ? (split ' ', slurp_file($file))[0] : 0;
}

sub wait_for_stall
{
	my ($self) = @_;
	eventually(sub { $self->stalled }) or die 'no process stalled';
	return $self->stalled;
}

sub _assume_all_synced
{
	my ($self) = @_;
	unlink $self->_disk_file('trace');
	append_to_file(
		$self->_disk_file('trace'),
		join '',
		map { "synced $_ ${\ -s $self->data_dir . qq{/$_}}\nlisted " . s{.*\K/}{ }r . "\n" }
		  $self->files_on_disk
	);
	return;
}

# Goes through the trace, and returns a hash that has for each path the bytes that are `synced`,
# whether its directory is synced and `listed` it, and whether it was `removed`. $at_checkpoint gets
# each redo point that pg_control was given, and that hash as it was then.
sub durable_files
{
	my ($self, $at_checkpoint) = @_;
	my %files;
	for (slurp_file($self->_disk_file('trace')) =~ /(.*)\n/g)
	{
		my ($event, $subject, @rest) = split ' ';
		if ($event eq 'redo')
		{
			$at_checkpoint->($subject, \%files) if $at_checkpoint;
			next;
		}
		my $file = $files{$subject} //= {};
		$file->{synced} = max($file->{synced} // 0, @rest) if $event eq 'synced';
		$file->{synced} = min($file->{synced} // 0, @rest) if $event eq 'cut';
		%$file = (removed => 1) if $event eq 'removed';
		$files{"$subject/$_"}{listed} = 1 for $event eq 'listed' ? @rest : ();
	}
	return \%files;
}

# Leaves a file any length from the synced one up, with zeros in some of the unsynced sectors.
sub _lose_tail
{
	my ($path, $synced) = @_;
	my $size = -s $path;
	return if $size <= $synced;
	$size = ($synced, $size, $synced + int rand $size - $synced)[rand 3];
	truncate $path, $size or die "$path: $!";

	open my $file, '+<:raw', $path or die "$path: $!";
	for (my $at = $synced; $at < $size; $at += $SECTOR - $at % $SECTOR)
	{
		next if rand 2 < 1;
		seek $file, $at, 0;
		print {$file} "\0" x min($SECTOR - $at % $SECTOR, $size - $at);
	}
	return close $file;
}

sub lose_power
{
	my ($self) = @_;
	$self->kill_all;
	return $self->lose_unsynced;
}

# Loses a random part of what the stopped server had not synced of the engine's files.
sub lose_unsynced
{
	my ($self) = @_;
	my $durable = $self->durable_files;
	for my $name ($self->files_on_disk)
	{
		my $path = $self->data_dir . "/$name";
		_lose_tail($path, $durable->{$name}{synced} // 0);
		unlink $path if !$durable->{$name}{listed} && rand 2 < 1;
	}
	return $self->_assume_all_synced;
}

1;
