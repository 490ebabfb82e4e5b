# Memory, idle cost and latency, each in a fresh child with no spare heap. Start it with bench/run.
use 5.014;
use strict;
use warnings;

use CommandWork qw(perl_with);
use List::Util  qw(max);
use MemQueue;
use Peers qw(check output_of);
use Site;
use Table;
use TestKit     qw(name now reap seconds_for spawn);
use Time::HiRes qw(CLOCK_PROCESS_CPUTIME_ID clock_gettime sleep);

my $PATTERN = $ARGV[0] // q{.};
local @SIG{qw(INT PIPE TERM)} = ( sub { exit 1 } ) x 3;    # which stops the servers

sub megabytes {
    my ( $pid, $field ) = @_;
    open my $status, '<', "/proc/$pid/status" or die "status: $!\n";
    my ($kilobytes) = map { /^$field:\s+(\d+)/x } readline $status;
    close $status or die "status: $!\n";
    return $kilobytes / 1024;
}

# How far the peak of a process rose above what was there before.
sub extra_megabytes {
    my ( $pid, $code ) = @_;
    open my $reset, '>', "/proc/$pid/clear_refs" or die "clear_refs: $!\n";
    print {$reset} 5 and close $reset or die "clear_refs: $!\n";
    my $before = megabytes( $pid, 'VmRSS' );
    $code->();
    return sprintf '%.1f MB', megabytes( $pid, 'VmHWM' ) - $before;
}

sub loaded {
    my ($peer) = @_;
    my $resident = q{-ne 'printf "%.1f MB", $1 / 1024 if /^VmRSS:\s+(\d+)/' /proc/self/status};
    return sub { output_of( perl_with($peer) . " $resident" ) };
}

sub million_on_server {
    my ( $peer, %options ) = @_;
    return sub {
        my $server = $peer eq 'Redis' ? Site::redis() : $_[1];
        my $site   = { memcached => [ $server->address ], redis => $server->address };
        my $queue  = Peers::queue( $peer, name(), $site, %options );
        my $batch  = sub {
            map { sprintf '%032d%032d', $_[0], $_ } 1 .. 1000;
        };
        my $memory = extra_megabytes $server->pid,
            sub { $queue->send_many( $batch->($_) ) for 1 .. 1000 };
        check( $peer, [ $queue->recv_many(1000) ], [ $batch->($_) ] ) for 1 .. 1000;
        return $memory;
    };
}

sub sending_many {
    my ($queue) = @_;
    my @messages = map { sprintf '%064d', $_ } 1 .. 1e6;
    return extra_megabytes $$, sub { $queue->send_many(@messages) };
}

sub receiving_large {
    my ($queue) = @_;
    reap spawn sub { $queue->send_many( ( 'x' x 1e6 ) x 200 ) };
    return extra_megabytes $$,
        sub { $queue->recv =~ tr/x// == 1e6 or die "another message\n" for 1 .. 200 };
}

sub idle {
    my ($delayed) = @_;
    my $seconds = 3;
    return sub {
        my ( $queue, $server ) = @_;
        $queue->send( $_, delay => 3600 + rand 3600 ) for 1 .. $delayed;
        my $keys = $server->statistic('cmd_get');
        my $cpu  = clock_gettime(CLOCK_PROCESS_CPUTIME_ID);
        die "a message came early\n" if defined $queue->recv_wait($seconds);
        return sprintf '%.2f%% of a core, %.0f keys read a second',
            ( clock_gettime(CLOCK_PROCESS_CPUTIME_ID) - $cpu ) / $seconds * 100,
            ( $server->statistic('cmd_get') - $keys ) / $seconds;
    };
}

sub median_wake_up {
    my ($gap) = @_;
    return sub {
        my ($queue) = @_;
        my $sender  = spawn sub { sleep $gap * ( 1 + rand ) and $queue->send( now() ) for 1 .. 41 };
        my @delays  = sort { $a <=> $b } map { -( $queue->recv_wait - now() ) } 1 .. 41;
        reap $sender;
        return sprintf '%.2f ms', 1000 * $delays[20];
    };
}

# How long after that moment the last has been received.
sub due_together {
    my ($count) = @_;
    return sub {
        my ($queue)  = @_;
        my $thousand = seconds_for sub { $queue->send( 'later', delay => 3600 ) for 1 .. 1000 };
        my $due      = now() + 1 + 1.5 * $thousand * $count / 1000;                                # when all have been sent
        $queue->send( $_, delay => max( 0, $due - now() ) ) for 1 .. $count;
        die "the sending outlasted the delay\n" if now() > $due;
        my @got;
        while ( @got < $count ) {
            my @more = $queue->recv_many( 1000, wait => 60 ) or die "a message never came\n";
            push @got, @more;
        }
        my $late = now() - $due;
        check( 'MemQueue', [ sort { $a <=> $b } @got ], [ 1 .. $count ] );
        return sprintf '%.2f s', $late;
    };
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

#<<<
my @memory = (
    [ 'the server, for a million messages of 64 B, plain', million_on_server('MemQueue') ],
    [ 'the same, packed by 1,000',                million_on_server( 'MemQueue', packed => 1 ) ],
    [ 'the same in a Redis list',                 million_on_server('Redis') ],
    [ 'Perl with MemQueue loaded',                loaded('MemQueue') ],
    [ 'Perl with the original loaded',            loaded('original') ],
    [ 'a `send_many` of a million, beyond the messages', \&sending_many ],
    [ '`recv` on a backlog of 1 MB messages',     \&receiving_large ],
);
my @waiting = (
    [ 'an idle `recv_wait`',                            idle(0) ],
    [ 'the same with 10,000 delayed messages',          idle(10_000) ],
    [ 'its median delay after 0.1 to 0.2 s of quiet',   median_wake_up(0.1) ],
    [ 'its median delay after 1 to 2 ms of quiet',      median_wake_up(0.001) ],
    [ 'receiving 10,000 delayed messages that fall due together',  due_together(10_000) ],
    [ 'receiving 100,000 delayed messages that fall due together', due_together(100_000) ],
    [ 'the longest of 50 waits for a lock that another takes in a tight loop', \&longest_lock_wait ],
);
#>>>

sub measure {
    my ($row) = @_;
    my $server = Site::memcached();
    return reap spawn sub { $row->[1]->( MemQueue->new( name(), $server->address ), $server ) };
}

Table::show( $PATTERN, { title => 'Memory', columns => ['Measured'], rows => \@memory },
    \&measure );
Table::show( $PATTERN, { title => 'Waiting', columns => ['Measured'], rows => \@waiting },
    \&measure );
