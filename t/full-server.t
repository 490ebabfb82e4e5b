# A server that evicts, and one that refuses.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain memcached_or_skip name warnings_of);

my $roomy = memcached_or_skip();

subtest 'eviction' => sub {
    my $server = TestServer->new(qw(-m 8));
    my $sender = MemQueue->new( 'tiny', $server->address );
    my $head   = $server->item( $sender->{head} );
    $sender->send($_) for 1 .. 120_000;
    is $server->item( $sender->{head} ) - $head, 120_000, 'the head survived';
    is $server->item( $sender->{tail} ),         $head,   'and the tail';

    my $stored   = $server->statistic('curr_items') - 2;
    my $receiver = MemQueue->new( 'tiny', $server->address );
    my $got;
    my @warnings = warnings_of sub { $got = drain($receiver) };
    cmp_ok $stored, '<', 120_000, 'messages were evicted';
    is scalar @{$got}, $stored, 'every other one is delivered';
    is_deeply $got, [ sort { $a <=> $b } @{$got} ], 'in order';
    is @{$got} + $receiver->stats->{skipped}, 120_000, 'the rest is counted';
    like $warnings[0], qr/evicted/x, 'and warned of';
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

subtest 'a lock can be released on a full server' => sub {
    my $server = TestServer->new(qw(-m 4 -M));
    my $mq     = MemQueue->new( name(), $server->address );
    my $lock   = $mq->lock('l');
    my $length = length $server->item('MQ:lock:l');
    my $filler = 0;
    1 while $server->ask( join "\r\n",
        map { sprintf "set f%08d 0 0 $length\r\n%s", $filler++, 'x' x $length } 1 .. 500 ) !~
        /out[ ]of/x;
    like death_of( sub { my $other = $mq->lock('m') } ), qr/full/x, 'a new lock is refused';
    ok $lock->release, 'the old one is released';
    is $lock->owner, undef, 'and gone';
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
