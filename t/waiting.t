# Deadlines and signal handlers.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use List::Util qw(sum);
use MemQueue;
use POSIX ();
use Test::More;
use TestProxy;
use TestKit     qw(death_of drain memcached_or_skip name reap seconds_for spawn take_ticket);
use Time::HiRes qw(ITIMER_REAL alarm setitimer sleep);

my $server = memcached_or_skip();
my $name   = name();
my $mq     = MemQueue->new( $name, $server->address );
my $held   = $mq->lock('held');

my %waits = (
    recv_wait => sub { $mq->recv_wait( $_[0] ) },
    recv_many => sub { ( $mq->recv_many( 5, wait => $_[0] ) )[0] },
    reserve   => sub { $mq->reserve( wait => $_[0] ) },
    lock      => sub { scalar $mq->lock( 'held', wait => $_[0] ) },
);
for my $method ( sort keys %waits ) {
    my ( $result, $signals );
    local $SIG{ALRM} = sub { $signals++ };
    setitimer( ITIMER_REAL, 0.01, 0.01 );
    my $took = seconds_for sub { $result = $waits{$method}->(0.3) };
    setitimer( ITIMER_REAL, 0 );
    ok !defined $result && $took >= 0.3 && $took < 2, "$method keeps its deadline";
    ok $signals,                                      'while signals arrive';

    # The wait is endless, so it ends only if handlers run during it, again and again.
    my $to_come = 5;
    local $SIG{ALRM} = sub { --$to_come ? alarm 0.01 : die "alarm\n" };
    alarm 0.01;
    is death_of( sub { $waits{$method}->( 9**9**9 ) } ), "alarm\n",
        'and a handler can end the wait';
}

$mq = MemQueue->new( $name = name(), $server->address );
my $sender = spawn sub { sleep 0.2; $mq->send('awaited') };
is $mq->recv_wait, 'awaited', 'recv_wait without a deadline gets a message';
reap $sender;

# Each signal is sent from inside the call, so its handler runs with a message on the way.
package Alarming {
    our $ARMED;

    sub STORABLE_freeze {
        my ($self) = @_;
        kill 'USR1', $$ if $self->{alarms_early};
        return $self->{number};
    }

    sub STORABLE_thaw {
        my ( $self, undef, $number ) = @_;
        $self->{number} = $number;
        kill 'USR1', $$ if $ARMED;
        $ARMED = 0;
        return;
    }
}

sub interrupt {
    my ( $handler, $code ) = @_;
    $mq->send_many( map { bless { number => $_ }, 'Alarming' } 1 .. 3 );
    local $SIG{USR1} = $handler;
    local $Alarming::ARMED = 1;
    return $code->();
}

sub numbers {
    return [ map { $_->{number} } @_ ];
}

my $dying = sub { die "signal\n" };
is interrupt(
    $dying,
    sub {
        death_of sub { $mq->recv_wait(1) }
    }
    ),
    "signal\n", 'a handler dies';
is $mq->length, 3, 'the message still counts';
is_deeply numbers( @{ drain($mq) } ), [ 1 .. 3 ], 'and comes with the next call';

interrupt(
    $dying,
    sub {
        death_of sub { $mq->recv_many(2) }
    }
);
$mq = MemQueue->new( $name, $server->address );
is_deeply numbers( @{ drain($mq) } ), [ 3, 1, 2 ],
    'or goes back to the queue with the end of the object';

my $inner;
my $outer = interrupt( sub { $inner = $mq->recv }, sub { $mq->recv } );
is_deeply numbers( $inner, $outer, @{ drain($mq) } ), [ 1 .. 3 ],
    'a handler that receives doubles nothing';

$mq->send_many( 1 .. 3000 );
interrupt(
    $dying,
    sub {
        death_of sub { $mq->recv_many(5000) }
    }
);
is_deeply [ $mq->length, $mq->peek(2), $mq->recv_many(3000) ], [ 3003, 1, 2, 1 .. 3000 ],
    'a long batch waits too';
is $mq->clear, 3, 'and can be cleared';

{
    local $SIG{USR1} = $dying;
    my $early = bless { number => 0, alarms_early => 1 }, 'Alarming';
    is death_of( sub { $mq->send($early); sleep 1 } ), "signal\n",
        'Storable does not reword a death';
    $mq->clear;
}

{
    my $usual = POSIX::SigAction->new;
    POSIX::sigaction( POSIX::SIGUSR1, POSIX::SigAction->new($dying), $usual );
    $mq->send( bless { number => 1 }, 'Alarming' );
    local $Alarming::ARMED = 1;
    is_deeply [ death_of( sub { $mq->recv } ), $mq->recv ], [ "signal\n", { number => 1 } ],
        'a handler from sigaction is not taken for a broken message';
    POSIX::sigaction( POSIX::SIGUSR1, $usual );
}

my $nosy = sub { $Alarming::ARMED = $mq->length };
is interrupt( $nosy, sub { $mq->recv } )->{number}, 1,
    'a handler that uses the queue holds nothing up';
$mq->clear;

my $forked;
my $got = interrupt( sub { $forked = fork // die "fork: $!\n" }, sub { $mq->recv } );
POSIX::_exit( $got->{number} ) if !$forked;
waitpid $forked, 0;
is_deeply [ $got->{number}, $? >> 8, $mq->clear ], [ 1, 2, 1 ],
    'a handler that forks doubles nothing';

take_ticket( $server, $mq );
cmp_ok seconds_for( sub { $mq->recv_wait(0.01) } ), '<', 0.45,
    'a halfway sender does not outlast a deadline';

# The signal comes while the first request is held up, long before the batch ends.
sub interrupt_sending {
    my ( $action, $messages ) = @_;
    my $proxy = TestProxy->new($server);
    my $slow  = MemQueue->new( name(), $proxy->address, { select_timeout => 10 } );
    my $usual = POSIX::SigAction->new;
    POSIX::sigaction( POSIX::SIGALRM, $action->($slow), $usual );
    $proxy->delay( 0.4, 'incr' );
    alarm 0.2;
    my $death = death_of sub { $slow->send_many( @{$messages} ) };
    POSIX::sigaction( POSIX::SIGALRM, $usual );
    my @unsent = $slow->unsent;
    return ( $death, [ $slow->recv_many(1e6) ], \@unsent );
}

# Perl's usual handlers wait for a safe point. The others run as soon as the signal is let through.
for my $safe ( 1, 0 ) {
    my @sent     = map { $safe ? "m$_" : $_ } 1 .. 3000;
    my @messages = @sent;
    my $handler  = sub {
        my ($code) = @_;
        return sub {
            my ($queue) = @_;
            my $action = POSIX::SigAction->new( sub { $code->($queue) } );
            $action->safe($safe);
            return $action;
        };
    };
    my $meddle = sub { $_ = 'changed' for @messages; undef @messages; $_[0]->send_many };
    my ( $death, $stored, $unsent ) =
        interrupt_sending( $handler->( sub { $meddle->(@_); die "alarm\n" } ), \@messages );
    is $death, "alarm\n", 'a handler ends a send_many';
    ok @{$stored} && @{$unsent},                       'halfway';
    ok eq_array( [ @{$stored}, @{$unsent} ], \@sent ), 'and unsent has exactly the rest';

    @sent     = map { [$_] } @sent if $safe;
    @messages = @sent;
    ( $death, $stored, $unsent ) = interrupt_sending( $handler->($meddle), \@messages );
    ok !@messages && !@{$unsent},   'one that returns lets it finish';
    ok eq_array( $stored, \@sent ), 'with the messages that it was given';
}

# The same for the other calls whose work grows with the queue. A count that the server keeps shows
# whether requests followed the handler.
sub requests_so_far {
    return sum map { $server->statistic($_) } qw(cmd_get cmd_set delete_hits incr_hits);
}

my $MANY = 20_000;
my %long = (
    clear        => sub { $_[0]->clear },
    peek         => sub { my @messages = $_[0]->peek($MANY) },
    stats        => sub { $_[0]->stats },
    move_to      => sub { $_[0]->move_to( MemQueue->new( name(), $server->address ) ) },
    delete_queue => sub { $_[0]->delete_queue },
);
for my $method ( sort keys %long ) {
    my $proxy = TestProxy->new($server);
    my ( $direct, $slow ) =
        map { MemQueue->new( "long-$method", $_->address, { select_timeout => 10 } ) } $server,
        $proxy;
    $direct->send_many( 1 .. $MANY );
    my @jobs = $method eq 'stats' ? $direct->reserve_many($MANY) : ();

    my ( $before, $at_handler ) = requests_so_far();
    local $SIG{ALRM} = sub { $at_handler = requests_so_far() };
    $proxy->delay( 0.3, 'get|incr' );
    alarm 0.15;
    $long{$method}->($slow);
    cmp_ok $at_handler - $before, '<', ( requests_so_far() - $before ) / 2,
        "a handler runs early in a long $method";
}

done_testing;
