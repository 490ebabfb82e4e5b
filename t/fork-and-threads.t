# Objects work in a child or a new thread, and nothing that happens there hurts the parent.
use 5.014;
use strict;
use warnings;

use Config;
use if $Config{useithreads}, 'threads';
use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain memcached_or_skip name reap spawn);

my $server = memcached_or_skip();

# Both let the objects be destroyed in the ordinary way.
my %runner = (
    process => sub {
        my ( $code, @objects ) = @_;
        my $child = spawn sub { my $result = $code->(); undef ${$_} for @objects; $result };
        return sub { reap $child };
    },
    $Config{useithreads}
    ? (
        thread => sub {
            my $thread = threads->create( { context => 'scalar' }, $_[0] );
            return sub { $thread->join };
        }
        )
    : (),
);

for my $kind ( sort keys %runner ) {
    my $mq   = MemQueue->new( name(), $server->address );
    my $lock = $mq->lock($kind);
    my $cell = $mq->cell( name() );
    my $run  = sub { $runner{$kind}->( $_[0], \$mq, \$lock, \$cell ) };

    $mq->send_many( 1 .. 2000 );
    is $mq->recv, 1, "$kind: the parent has read ahead";
    $run->( sub { 1 } )->();
    is $mq->recv, 2, 'and goes on after one that did nothing';

    my @others = map {
        $run->( sub { drain($mq) } )
    } 1 .. 3;
    my @got = ( @{ drain($mq) }, map { @{ $_->() } } @others );
    is_deeply [ sort { $a <=> $b } @got ], [ 3 .. 2000 ], 'together they get each message once';

    my $attempts = sub {
        [ map { $_ ? 1 : 0 } $lock->held, $lock->release, $lock->acquire( wait => 0 ) ]
    };
    is_deeply $run->($attempts)->(), [ 0, 0, 0 ], 'another neither has the lock nor gets it';
    ok $lock->held, 'the parent still has it';

    my $count = sub {
        $cell->update( sub { 1 + ( $_[0] // 0 ) } ) for 1 .. 200;
    };
    $_->() for map( { $run->($count) } 1 .. 2 ), $count;
    is $cell->get, 600, 'a cell is shared';

    my $gzip = MemQueue->new( name(), $server->address, { compress_threshold => 10 } );
    my $echo = sub { $gzip->send( 'a' x 500 ); $gzip->recv };
    is_deeply [ $echo->(), $run->($echo)->(), $echo->() ], [ ( 'a' x 500 ) x 3 ],
        'each has its own zlib streams';
    my $custom = MemQueue->new( name(), $server->address,
        { serializer => [ sub { uc shift }, sub { "<@_>" } ] } );
    is $run->( sub { $custom->send('a'); $custom->recv } )->(), '<A>', 'a serializer comes along';

    $mq->send('job');
    my $job = $mq->reserve;
    ok $run->( sub { $job->done } )->(), 'a job can be finished elsewhere';
    is $mq->stats->{reserved}, 0, 'and is then gone';
}

# Such a signal does not go through the system, and so cannot be blocked.
package SelfKilling {
    our $ARMED;
    sub STORABLE_freeze { return q{} }
    sub STORABLE_thaw   { threads->self->kill('USR1') if $ARMED-- > 0; return }
}

if ( $Config{useithreads} ) {
    my $mq = MemQueue->new( name(), $server->address );
    $mq->send( bless {}, 'SelfKilling' );
    my $receive = sub {
        local $SIG{USR1} = sub { die "killed\n" };
        local $SelfKilling::ARMED = 1;
        return death_of( sub { $mq->recv } ) . ref $mq->recv;
    };
    is $runner{thread}->($receive)->(), "killed\nSelfKilling",
        q{a thread's signal loses no message};
}

# Half of what the C library of Alpine Linux gives a thread.
my $SMALL_STACK = 64 * 1024;

sub use_everything {
    my ( $address, %options ) = @_;
    my $mq = MemQueue->new( name(), $address, { compress_threshold => 100, %options } );
    $mq->send_many( 1 .. 1000, [ 'a' x 500 ] );
    $mq->send( 'later', delay => 60 );
    $mq->peek(1000);
    $mq->recv_many(400);
    $mq->done_many( $mq->reserve_many(300) );
    $mq->reserve->fail('why');
    $mq->failures(1);
    $mq->retry_failed;
    $mq->cell( name() )->update( sub { 1 } );
    $mq->lock( name(), limit => 2, renew => 1 )->release;
    my $length = $mq->stats->{length};
    $mq->clear;
    $mq->send('job');
    $mq->work( sub { }, max_idle => 0.01 );
    $mq->delete_queue;
    return $length;
}

# In a process of its own, as an overflow would end it.
for my $packed ( $Config{useithreads} ? ( 0, 1 ) : () ) {
    my $start = sub {
        threads->create(
            { stack_size => $SMALL_STACK, context => 'scalar' },
            \&use_everything,
            'localhost:' . $server->port,
            packed => $packed
        )->join;
    };
    is reap( spawn $start ), 301, 'a thread with a small stack';
}

done_testing;
