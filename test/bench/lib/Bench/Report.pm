package Bench::Report;

# Prints results as they come, and lays them out as Markdown tables and an SVG chart.

use strict;
use warnings;

use Exporter 'import';
use List::Util qw(max min);

our @EXPORT_OK = qw(ratio observation figure tables chart);

my (@ratios, @observations);

# Three significant digits, or a whole number with commas.
sub figure
{
	my ($number) = @_;
	return sprintf '%#.3g', $number if $number < 99.95;
	return sprintf('%.0f', $number) =~ s/(?<=\d)(?=(\d{3})+$)/,/gr;
}

sub verdict
{
	my ($met) = @_;
	return !defined $met ? '' : $met ? 'met' : 'missed';
}

# Records widecol's figure beside a peer's. The ratio is above 1 when widecol's is the better: more
# for a unit that ends in "/s", and otherwise less. $target, if given, is the least ratio wanted.
sub ratio
{
	my ($job, $peer, $unit, $ours, $theirs, $target) = @_;
	my $ratio = $unit =~ m{/s$} ? $ours / $theirs : $theirs / $ours;
	my $verdict = verdict($target && sprintf('%.2f', $ratio) >= $target);
	my @cells = (
		$job, figure($ours) . " $unit",
		$peer,
		figure($theirs) . " $unit",
		sprintf('%.2fx', $ratio),
		$target ? "${target}x" : '', $verdict
	);
	push @ratios, {cells => \@cells, label => "$job / $peer", ratio => $ratio, target => $target};
	printf "%-48s %17s  %-14s %17s %8s %6s %s\n", @cells;
	return;
}

# Records a figure that has no peer.
sub observation
{
	my ($what, $value, $target, $met) = @_;
	push @observations, [$what, $value, $target // '', verdict($met)];
	printf "%-48s %17s  %48s %s\n", @{$observations[-1]};
	return;
}

sub table
{
	my ($head, $alignment, @rows) = @_;
	return () unless @rows;
	return join '', map { '| ' . join(' | ', @$_) . " |\n" } $head, $alignment, @rows;
}

sub tables
{
	return join "\n",
	  table(
		['Job', 'widecol', 'Peer', "Peer's figure", 'Ratio', 'Target', ''],
		[qw(--- --: --- --: --: --: ---)],
		map { $_->{cells} } @ratios
	  ),
	  table(['Measure', 'Figure', 'Target', ''], [qw(--- --: --- ---)], @observations);
}

# A bar for each ratio, from 1x on a logarithmic axis, with a tick at its target.
sub chart
{
	my ($width, $axis, $doubling, $step, $top) = (900, 570, 50, 18, 50);
	my $x = sub { sprintf '%.1f', $axis + $doubling * max(-3, min(5.5, log($_[0]) / log 2)) };
	my $bottom = $top + $step * @ratios;
	my $height = $bottom + 10;
	my $svg = <<~"END";
		<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 $width $height" font-family="sans-serif" font-size="12">
		<rect width="$width" height="$height" fill="white"/>
		<text x="10" y="18" font-weight="bold">How many times better widecol is than its peer. A black tick marks a target.</text>
		END
	for my $mark (0.25, 0.5, 1, 2, 4, 8, 16, 32)
	{
		$svg .= sprintf qq{<path d="M%1\$s 44V$bottom" stroke="#ddd"/>}
		  . qq{<text x="%1\$s" y="39" text-anchor="middle">${mark}x</text>\n}, $x->($mark);
	}
	for my $i (0 .. $#ratios)
	{
		my ($label, $ratio, $target) = @{$ratios[$i]}{qw(label ratio target)};
		my ($y, $end) = ($top + $step * $i, $x->($ratio));
		my $color = $ratio >= 1 ? '#2a78b5' : '#d9822b';
		$svg .= sprintf qq{<text x="410" y="%d" text-anchor="end">%s</text>}, $y + 10,
		  $label =~ s/([&<])/'&#' . ord($1) . ';'/ger;
		$svg .= qq{<path d="M$axis ${y}H${end}v12H${axis}z" fill="$color"/>};
		$svg .= sprintf qq{<path d="M%s %dv16" stroke="black" stroke-width="2"/>}, $x->($target),
		  $y - 2
		  if $target;
		$svg .= sprintf qq{<text x="%.1f" y="%d">%.2fx</text>\n},
		  5 + $x->(max(1, $ratio, $target // 1)), $y + 10, $ratio;
	}
	return "$svg</svg>\n";
}

1;
