# A server that evicts, and one that refuses.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain memcached_or_skip name seconds_for take_ticket warnings_of);

my $roomy = memcached_or_skip();

subtest 'eviction' => sub {
    my $server = TestServer->new(qw(-m 8));
    my $sender = MemQueue->new( 'tiny', $server->address );
    my $head   = $server->item( $sender->{head} );
    like join( q{}, warnings_of sub { $sender->send($_) for 1 .. 120_000 } ), qr/evicting.*-M/x,
        'the sender is warned, and told the cure';
    is $server->item( $sender->{head} ) - $head, 120_000, 'the head survived';
    is $server->item( $sender->{tail} ),         $head,   'and the tail';

    my $stored   = $server->statistic('curr_items') - 3;        # the counters and the signpost
    my $receiver = MemQueue->new( 'tiny', $server->address );
    my $got;
    my @warnings = warnings_of sub { $got = drain($receiver) };
    cmp_ok $stored, '<', 120_000, 'messages were evicted';
    is scalar @{$got}, $stored, 'every other one is delivered';
    is_deeply $got, [ sort { $a <=> $b } @{$got} ], 'in order';
    is @{$got} + $receiver->stats->{skipped}, 120_000, 'the rest is counted';
    like $warnings[0], qr/evicted/x, 'and warned of';
};

subtest 'eviction by senders of one message each' => sub {
    my $server = TestServer->new(qw(-m 2));
    my $send   = sub { MemQueue->new( 'web', $server->address )->send( 'x' x 1000 ) };
    is_deeply [ warnings_of sub { $send->() for 1 .. 500 } ], [], 'no warning while there is room';
    like join( q{}, warnings_of sub { $send->() for 1 .. 9000 } ), qr/evicting/x, 'and then one';
};

for my $size ( 5, 200, 3000 ) {
    subtest "a full server, $size bytes" => sub {
        my $server = TestServer->new(qw(-m 4 -M));
        my $mq     = MemQueue->new( name(), $server->address );
        my $number = 0;
        my $next   = sub { sprintf '%0*d', $size, ++$number };
        my @accepted;
        for ( my $message = $next->() ; $mq->send($message) ; $message = $next->() ) {
            push @accepted, $message;
        }
        like $mq->error, qr/full/x, 'send refuses';
        is scalar( grep { $mq->send( $next->() ) } 1 .. 100 ), 0, 'and goes on refusing';
        ok eq_array( drain($mq), \@accepted ), 'nothing accepted is lost';
        is $mq->stats->{skipped}, 0, 'or counted as lost';

        for my $round ( 1 .. 2 ) {
            my @batch = map { $next->() } 0 .. @accepted + 500;
            like death_of( sub { $mq->send_many(@batch) } ), qr/full/x, 'a batch dies';
            my @unsent = $mq->unsent;
            my $got    = drain($mq);
            ok eq_array( [ sort @{$got}, @unsent ], [ sort @batch ] ),
                'stored and unsent make the batch';
            is $mq->send_many(@unsent), scalar @unsent, 'after a drain, sending works again';
            ok eq_array( drain($mq), \@unsent ), 'without doubles';
        }
    };
}

# A server on which no item of these sizes fits any more. `$first` runs while there is room.
sub crammed {
    my ( $first, @sizes ) = @_;
    my $server = TestServer->new(qw(-m 2 -M));
    my $mq     = MemQueue->new( name(), $server->address );
    $first->( $server, $mq );
    for my $size (@sizes) {
        my $filler = MemQueue->new( 'filler', $server->address );
        death_of sub { $filler->send_many( ( 'x' x $size ) x 1000 ) while 1 };
    }
    return ( $server, $mq );
}

subtest 'locks and jobs where small items no longer fit' => sub {
    my ( $server, $mq ) = crammed( sub { $_[1]->send_many( 1 .. 20 ) }, map { 10 * $_ } 0 .. 12 );
    my $lock = $mq->lock('l');
    ok $lock->fence && $lock->extend && $lock->owner->{host} !~ /[ ]/x && $lock->release,
        'a lock works';
    is_deeply [ map { $_->done && $_->body } map { $mq->reserve } 1 .. 20 ], [ 1 .. 20 ],
        'so do jobs';
};

subtest 'a job that cannot be moved to the failed queue' => sub {
    my $fill = sub {
        $_[1]->send_many( map { $_ x 3000 } 1 .. 3 );
    };
    my ( $server, $queue ) = crammed( $fill, 3000 );
    my $mq = MemQueue->new( substr( $queue->{name}, 9 ), $server->address, { max_attempts => 1 } );
    my $took = seconds_for sub {
        warnings_of sub {
            $mq->work( sub { die "no\n" if $_[0]->body =~ /\A1/x }, max_idle => 0 );
        };
    };
    cmp_ok $took, '<', 8, 'holds up no other';
    is_deeply [ @{ $mq->stats }{qw(length reserved)} ], [ 0, 1 ], 'and is kept';
};

subtest 'a hole where no mark fits' => sub {
    my $fill = sub {
        take_ticket(@_);
        $_[1]->send_many( map { $_ . 'x' x 240 } 1 .. 20 );
    };
    my ( $server, $mq ) = crammed( $fill, map { 240 * 2**$_ + 10 } 0 .. 8 );
    my @warnings = warnings_of sub {
        is scalar @{ drain($mq) }, 20, 'blocks nothing';
        $mq->recv_wait(0.2);
    };
    like "@warnings", qr/skipped[ ]1[ ]/x, 'and is given up once there is room';
};

subtest 'a sender that outruns its receiver' => sub {
    my $server = TestServer->new(qw(-m 2 -M));
    my ( $sender, $receiver ) = map { MemQueue->new( 'pressed', $server->address ) } 1 .. 2;
    my ( $sent,   $received ) = ( 0, 0 );
    for ( 1 .. 3000 ) {
        $sent++ while $sender->send( 'x' x 1100 );
        $received++ if $receiver->recv ne 'empty';
    }
    cmp_ok $receiver->length - ( $sent - $received ), '<', 10, 'leaves few holes';
    is $received + @{ drain($receiver) }, $sent, 'and loses nothing';
};

subtest 'max_messages' => sub {
    my $mq = MemQueue->new( 'capped', $roomy->address, { max_messages => 5 } );
    is_deeply [ map { 0 + !!$mq->send($_) } 1 .. 7 ], [ (1) x 5, 0, 0 ], 'refuses past the cap';
    like $mq->error, qr/queue[ ]is[ ]full/x, 'with the cause';
    MemQueue->new( 'capped', $roomy->address )->recv_many(2);
    like death_of( sub { $mq->send_many(qw(a b c)) } ), qr/queue[ ]is[ ]full/x, 'a batch dies';
    is_deeply [ [ $mq->unsent ], drain($mq) ], [ ['c'], [qw(3 4 5 a b)] ], 'having used the room';
};

done_testing;
