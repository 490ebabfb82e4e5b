# Real processes race on one queue. xt/stress.t is the long form.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use Test::More;
use TestCrowd   qw(flawless run_crowd);
use TestKit     qw(memcached_or_skip reap);
use Time::HiRes qw(sleep);

my @servers = ( memcached_or_skip(), TestServer->new, TestServer->new );
my @all     = map { $_->address } @servers;
srand 7;

for my $servers ( [ $all[0] ], \@all ) {
    for my $shape ( [ 1, 4 ], [ 4, 4 ], [ 8, 8 ] ) {
        my ( $senders, $receivers ) = @{$shape};
        is_deeply run_crowd(
            servers   => $servers,
            senders   => $senders,
            receivers => $receivers,
            messages  => 2000 / $senders,
            ),
            flawless(), "${senders}x$receivers on " . @{$servers};
    }
    is_deeply run_crowd(
        servers   => $servers,
        senders   => 3,
        receivers => 4,
        messages  => 5000,
        batch     => 50
        ),
        flawless(), 'with batches';
}

my %paced = ( servers => \@all, senders => 4, receivers => 4, messages => 1000, pause => 0.001 );

my $stop_some = sub {
    my ( $senders, $receivers ) = @_;
    for my $group ( $senders, $receivers ) {
        sleep 0.05;
        my @pids = map { $_->{pid} } @{$group}[ 1 .. 3 ];
        kill 'STOP', @pids;
        sleep 1.2;
        kill 'CONT', @pids;
    }
};
is_deeply run_crowd( %paced, meddle => $stop_some ), flawless(), 'stopped and resumed';

my $KILLS     = 15;
my $kill_some = sub {
    my ( undef, $receivers, $recruit ) = @_;
    for ( 1 .. $KILLS ) {
        sleep rand 0.03;
        reap( shift @{$receivers}, 'KILL' );
        push @{$receivers}, $recruit->();
    }
};
my $account = run_crowd( %paced, meddle => $kill_some );
cmp_ok $account->{lost}, '<=', $KILLS, 'a killed receiver loses at most one message';
is_deeply + { %{$account}, lost => 0 }, flawless(), 'and does no other harm';

done_testing;
