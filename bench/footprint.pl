# Memory, idle cost and latency, each in a fresh child with no spare heap. Start it with bench/run.
use 5.014;
use strict;
use warnings;

use List::Util qw(max);
use MemQueue;
use TestKit     qw(name now reap seconds_for spawn);
use Time::HiRes qw(CLOCK_PROCESS_CPUTIME_ID clock_gettime sleep);
use Workloads;

sub megabytes {
    my ($field) = @_;
    open my $status, '<', '/proc/self/status' or die "status: $!\n";
    my ($kilobytes) = map { /^$field:\s+(\d+)/x } readline $status;
    close $status or die "status: $!\n";
    return $kilobytes / 1024;
}

# How far the peak rose above what was there before.
sub extra_megabytes {
    my ($code) = @_;
    open my $reset, '>', '/proc/self/clear_refs' or die "clear_refs: $!\n";
    print {$reset} 5 and close $reset or die "clear_refs: $!\n";
    my $before = megabytes('VmRSS');
    $code->();
    return sprintf '%.1f MB', megabytes('VmHWM') - $before;
}

sub median_wake_up {
    my ( $queue, $gap ) = @_;
    my $sender = spawn sub { sleep $gap * ( 1 + rand ) and $queue->send( now() ) for 1 .. 61 };
    my @delays = sort { $a <=> $b } map { -( $queue->recv_wait - now() ) } 1 .. 61;
    reap $sender;
    return sprintf '%.2f ms', 1000 * $delays[30];
}

sub longest_lock_wait {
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

sub idle {
    my ( $queue, $server ) = @_;
    my ( $cpu, $gets ) = ( clock_gettime(CLOCK_PROCESS_CPUTIME_ID), $server->statistic('cmd_get') );
    $queue->recv_wait(3);
    return sprintf '%.2f%% of a core, %.0f requests/s',
        ( clock_gettime(CLOCK_PROCESS_CPUTIME_ID) - $cpu ) / 3 * 100,
        ( $server->statistic('cmd_get') - $gets ) / 3 / 3;    # of three keys each
}

my $server = TestServer->new(qw(-m 1024 -t 1));
local @SIG{qw(INT PIPE TERM)} = ( sub { exit 1 } ) x 3;       # which stops the server
my $resident = q{-ne 'printf "%.1f MB", $1 / 1024 if /^VmRSS:\s+(\d+)/' /proc/self/status};
my @measures = (
    'Perl with MemQueue loaded'     => sub { Workloads::perl_output( 'MemQueue', $resident ) },
    'Perl with the original loaded' => sub { Workloads::perl_output( 'original', $resident ) },
    'extra memory of `recv` on a backlog of 1 MB messages' => sub {
        my ($queue) = @_;
        reap spawn sub { $queue->send_many( ( 'x' x 1e6 ) x 200 ) };
        extra_megabytes sub { $queue->recv for 1 .. 200 };
    },
    'extra memory of `send_many`, a million of 64 B' => sub {
        my ($queue) = @_;
        my @messages = map { sprintf '%064d', $_ } 1 .. 1e6;
        extra_megabytes sub { $queue->send_many(@messages) };
    },
    'extra memory of `send_many`, a thousand of 500 KB' => sub {
        my ($queue) = @_;
        my @messages = map { $_ . 'x' x 5e5 } 1 .. 1000;
        extra_megabytes sub { $queue->send_many(@messages) };
    },
    'memory of `recv_many` for those 477 MB' => sub {
        my ($queue) = @_;
        reap spawn sub { $queue->send_many( ( 'x' x 5e5 ) x 1000 ) };
        extra_megabytes sub { my @messages = $queue->recv_many(1000) };
    },
    'an idle `recv_wait`'                          => sub { idle( $_[0], $server ) },
    'its median delay after 0.1 to 0.2 s of quiet' => sub { median_wake_up( $_[0], 0.1 ) },
    'its median delay after 1 to 2 ms of quiet'    => sub { median_wake_up( $_[0], 0.001 ) },
    'the longest of 50 waits for a lock that another takes in a tight loop' => \&longest_lock_wait,
);

STDOUT->autoflush(1);
say "\n## Memory, idling and delays\n\n| What | Measured |\n| --- | ---: |";
while ( my ( $what, $measure ) = splice @measures, 0, 2 ) {
    $server->restart;
    my $queue = MemQueue->new( name(), $server->address );
    say "| $what | ", reap( spawn sub { $measure->($queue) } ), ' |';
}
