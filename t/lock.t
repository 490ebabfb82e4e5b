use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib 't/lib';
use MemQueue;
use Sys::Hostname qw(hostname);
use Test::More;
use TestKit     qw(death_of memcached_or_skip name now reap run_perl spawn);
use Time::HiRes qw(sleep time);

my $server = memcached_or_skip();

sub locks {
    my ( $count, @options ) = @_;
    my $name = name();
    return map { MemQueue::Lock->new( $name, $server->address, {@options} ) } 1 .. $count;
}

subtest 'basics' => sub {
    my ( $mine, $theirs ) = locks(2);
    ok !$mine->held && !$mine->release && !$mine->extend(1), 'not held at first';
    is_deeply [ $mine->owner, $mine->fence ], [ undef, undef ], 'no owner, no fence';
    ok $mine->acquire, 'acquire';
    like death_of( sub { $mine->acquire } ), qr/already/x, 'not twice';
    ok !$theirs->acquire( wait => 0 ), 'busy';
    is_deeply [ $mine->waits, $theirs->waits ], [ 0, 1 ], 'which is counted';

    my $owner = $theirs->owner;
    is_deeply [ @{$owner}{qw(host pid)} ], [ hostname(), $$ ], 'owner';
    cmp_ok abs( $owner->{since} - time ), '<', 10, 'since';
    ok $mine->held && $mine->extend(5) && $mine->release, 'held, extend, release';
    ok !$mine->release,                                   'once only';
    ok $theirs->acquire( wait => 0 ),                     'free again';
};

subtest 'a holder that has lost its lock' => sub {
    my %ways = (
        force_release => sub { $_[0]->force_release },
        flush         => sub { $server->ask('flush_all') },
        restart       => sub { $server->restart },
    );
    for my $way ( sort keys %ways ) {
        for my $method (qw(release extend held fence)) {
            $server->restart if $way eq 'restart';    # so that both holders get the same CAS id
            my ( $old, $new ) = locks(2);
            $old->acquire;
            $ways{$way}->($new);
            $new->acquire( wait => 0 );
            ok !$old->$method && !$old->held, "by $way is told by $method";
            undef $old;
            ok $new->held, 'and its successor is unharmed';
        }
    }
};

subtest 'ttl' => sub {
    my @children;
    for my $ttl ( 0.2, 1, 1.5 ) {
        for my $phase ( 0, 0.35, 0.7 ) {
            my ( $holder, $waiter ) = locks( 2, ttl => $ttl );
            push @children, spawn sub {
                sleep $phase;
                my $start = now();
                reap spawn sub { $holder->acquire };    # which ends without releasing
                $waiter->acquire( wait => 10 );
                return [ $ttl, now() - $start ];
            };
        }
    }
    my ( $extended, $detached ) = map { locks( 1, ttl => 0.1 ) } 1 .. 2;
    $_->acquire for $extended, $detached;
    $extended->extend(60);
    ok $detached->detach && $detached->owner && !$detached->held, 'a detached lock stays';

    for ( map { reap $_ } @children ) {
        my ( $ttl, $lasted ) = @{$_};
        ok $lasted >= $ttl && $lasted < $ttl + 3.5,
            "a dead holder's lock of $ttl s lasted $lasted s";
    }
    sleep 0.6;
    ok $extended->held, 'an extended lock outlasts its first ttl';
    is $detached->owner, undef, 'a detached one runs out';
};

subtest 'scope' => sub {
    my $mq    = MemQueue->new( name(), $server->address );
    my $probe = MemQueue::Lock->new( 'scoped', $server->address );
    {
        my $lock = $mq->lock('scoped');
        ok $probe->owner, 'the name does not depend on the queue';
        is $mq->lock( 'scoped', wait => 0 ), undef, 'busy is undef';
    }
    is $probe->owner, undef, 'released at the end of a block';
    death_of sub { my $lock = $mq->lock('scoped'); die "oops\n" };
    is $probe->owner, undef, 'on die';
    for my $ending (
        'our $l = $mq->lock("scoped"); exit 7',
        'my $l = $mq->lock("scoped"); sub { exit 7 }->()',
        'MemQueue::Lock->new( "scoped", $s )->synchronize( sub { exit 7 } )'
        )
    {
        my ($status) =
            run_perl( q{}, '-MMemQueue', '-e',
            "\$s = shift; \$mq = MemQueue->new( 'q', \$s ); $ending",
            $server->address );
        is_deeply [ $status, $probe->owner ], [ 7, undef ], 'on exit';
    }
};

subtest 'synchronize' => sub {
    my ( $lock, $other ) = locks(2);
    my $context = sub { wantarray ? ( 'list', 2 ) : 'scalar' };
    is_deeply [ $lock->synchronize($context), scalar $lock->synchronize($context) ],
        [ 'list', 2, 'scalar' ], 'passes the context on';
    ok $lock->synchronize( sub { $other->owner } ), 'holds the lock meanwhile';
    is death_of(
        sub {
            $lock->synchronize( sub { die "oops\n" } );
        }
        ),
        "oops\n", 'passes a death on';
    is $other->owner, undef, 'and releases';
    like death_of(
        sub {
            $lock->synchronize( sub { $other->force_release } );
        }
        ),
        qr/lost/x, 'tells of a loss';

    $other->acquire;
    like death_of( sub { $lock->synchronize( $context, wait => 0.05 ) } ), qr/busy/x,
        'and of a vain wait';
    like death_of( sub { $other->synchronize($context) } ), qr/already/x, 'does not nest';
    ok $other->held, 'nor release what it did not take';
};

subtest 'eight holders never overlap' => sub {
    my $dir = File::Temp->newdir;
    my @children;
    for my $lock ( locks(8) ) {
        my $hold = sub { mkdir "$dir/held" and rmdir "$dir/held" or die "overlap\n"; $lock->fence };
        push @children, spawn sub {
            [ map { $lock->synchronize($hold) } 1 .. 200 ]
        };
    }
    my %fences = map { $_ => 1 } map { @{ reap $_ } } @children;
    is scalar keys %fences, 1600, 'and each has its own fence';
};

subtest 'nobody starves' => sub {
    for my $hold ( 0, 0.005, 0.2 ) {
        my ( $greedy, $waiter ) = locks(2);
        my $looper = spawn sub {
            $greedy->synchronize( sub { sleep $hold if $hold } ) while 1;
        };
        for ( 1 .. 3 ) {
            sleep 0.05;
            ok $waiter->acquire( wait => 2 ), "against holds of $hold s";
            $waiter->release;
        }
        reap $looper, 'KILL';
    }
};

subtest 'fence' => sub {
    my ($lock) = locks(1);
    my @fences;
    for my $round ( 1 .. 6 ) {
        $server->restart if $round == 4;
        $lock->acquire;
        push @fences, $lock->fence;
        is $lock->fence, $fences[-1], 'stays during a hold';
        $lock->release;
    }
    is scalar( grep { $fences[$_] > $fences[ $_ - 1 ] } 1 .. $#fences ), 5,
        'rises, across a restart too';
};

utf8::upgrade( my $upgraded = "caf\xe9" );
my $queue = MemQueue->new( name(), $server->address );
my $cafe  = $queue->lock("caf\xe9");
is $queue->lock( $_, wait => 0 ), undef, 'a name is the same lock in any form'
    for $upgraded, "caf\xc3\xa9";

done_testing;
