#!/usr/bin/perl
# Two daemons add to one key, on the servers in MEMQUEUE_SERVERS.
#
#     two-daemons.pl [--no-lock] [--updates 100000]
use 5.014;
use strict;
use warnings;

use Getopt::Long qw(GetOptions);
use MemQueue;
use Time::HiRes qw(time);

GetOptions( 'no-lock' => \my $no_lock, 'updates=i' => \( my $updates = 100_000 ) ) or exit 2;

my $cell = MemQueue::Cell->new("two-daemons-$$");
$cell->set(0);

# Without `update`, nothing keeps the other daemon out between the read and the write.
my $add_one = $no_lock ? sub { $cell->set( $cell->get + 1 ) } : sub {
    $cell->update( sub { $_[0] + 1 } );
};

for my $daemon ( 1, 2 ) {
    next if fork // die "fork: $!\n";
    my $start     = time;
    my $successes = grep { $add_one->() } 1 .. $updates;
    printf "daemon %d: %d successes, %d waits, %.2f s\n", $daemon, $successes, $cell->waits,
        time - $start;
    exit;
}
1 while wait > 0;

my ( $total, $expected ) = ( $cell->get, 2 * $updates );
printf "total %d of %d: %d lost\n", $total, $expected, $expected - $total;
