package Footprint;

# Memory, idle cost and latency, each measured in a process of its own. A figure is [what, value].

use 5.014;
use strict;
use warnings;

use List::Util qw(max);
use MemQueue;
use TestKit     qw(name now reap seconds_for spawn);
use Time::HiRes qw(CLOCK_PROCESS_CPUTIME_ID clock_gettime sleep);
use Workloads;

sub _megabytes {
    my ($field) = @_;
    open my $status, '<', '/proc/self/status' or die "status: $!\n";
    my ($kilobytes) = map { /^$field:\s+(\d+)/x } readline $status;
    close $status or die "status: $!\n";
    return $kilobytes / 1024;
}

# How far the peak rose above what was there before.
sub _extra_megabytes {
    my ($code) = @_;
    open my $reset, '>', '/proc/self/clear_refs' or die "clear_refs: $!\n";
    print {$reset} 5 and close $reset or die "clear_refs: $!\n";
    my $before = _megabytes('VmRSS');
    $code->();
    return sprintf '%.1f MB', _megabytes('VmHWM') - $before;
}

sub _median_wake_up {
    my ( $queue, $gap ) = @_;
    my $sender = spawn sub { sleep $gap * ( 1 + rand ) and $queue->send( now() ) for 1 .. 21 };
    my @delays = sort { $a <=> $b } map { -( $queue->recv_wait - now() ) } 1 .. 21;
    reap $sender;
    return sprintf '%.2f ms', 1000 * $delays[10];
}

sub _longest_lock_wait {
    my ($queue) = @_;
    my $looper = spawn sub { $queue->lock('tight')->release while 1 };
    my @waits;
    for ( 1 .. 50 ) {
        sleep 0.01;
        push @waits, seconds_for sub { my $lock = $queue->lock('tight') };
    }
    reap $looper, 'KILL';
    return sprintf '%.0f ms', 1000 * max @waits;
}

sub _idle {
    my ( $queue, $server ) = @_;
    my ( $cpu, $gets ) = ( clock_gettime(CLOCK_PROCESS_CPUTIME_ID), $server->statistic('cmd_get') );
    $queue->recv_wait(3);
    return sprintf '%.2f%% of a core, %.0f requests/s',
        ( clock_gettime(CLOCK_PROCESS_CPUTIME_ID) - $cpu ) / 3 * 100,
        ( $server->statistic('cmd_get') - $gets ) / 3 / 3;    # of three keys each
}

sub figures {
    my ($server) = @_;
    my $resident = q{-ne 'printf "%.1f MB", $1 / 1024 if /^VmRSS:\s+(\d+)/' /proc/self/status};
    my @measures = (
        'Perl with MemQueue loaded'     => sub { Workloads::perl_output( 'MemQueue', $resident ) },
        'Perl with the original loaded' => sub { Workloads::perl_output( 'original', $resident ) },
        'extra memory of `recv` on a backlog of 1 MB messages' => sub {
            my ($queue) = @_;
            reap spawn sub { $queue->send_many( ( 'x' x 1e6 ) x 200 ) };
            _extra_megabytes sub { $queue->recv for 1 .. 200 };
        },
        'extra memory of `send_many`, a million of 64 B' => sub {
            my ($queue) = @_;
            my @messages = map { sprintf '%064d', $_ } 1 .. 1e6;
            _extra_megabytes sub { $queue->send_many(@messages) };
        },
        'extra memory of `send_many`, a thousand of 500 KB' => sub {
            my ($queue) = @_;
            my @messages = map { $_ . 'x' x 5e5 } 1 .. 1000;
            _extra_megabytes sub { $queue->send_many(@messages) };
        },
        'memory of `recv_many` for those 477 MB' => sub {
            my ($queue) = @_;
            reap spawn sub { $queue->send_many( ( 'x' x 5e5 ) x 1000 ) };
            _extra_megabytes sub { my @messages = $queue->recv_many(1000) };
        },
        'an idle `recv_wait`'                          => sub { _idle( $_[0], $server ) },
        'its median delay after 0.1 to 0.2 s of quiet' => sub { _median_wake_up( $_[0], 0.1 ) },
        'its median delay after 1 to 2 ms of quiet'    => sub { _median_wake_up( $_[0], 0.001 ) },
        'the longest of 50 waits for a lock that another takes in a tight loop' =>
            \&_longest_lock_wait,
    );
    my @figures;
    while ( my ( $what, $measure ) = splice @measures, 0, 2 ) {
        $server->restart;
        my $queue = MemQueue->new( name(), $server->address );
        push @figures, [ $what, reap spawn sub { $measure->($queue) } ];
    }
    return @figures;
}

1;
