# Jobs whose sender waits for the result.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit     qw(death_of memcached_or_skip name reap spawn warnings_of);
use Time::HiRes qw(alarm);

my $server = memcached_or_skip();

sub queue {
    my (@options) = @_;
    return MemQueue->new( name(), $server->address, {@options} );
}

# What `call` returns, or dies with, when each attempt is handled by the next of these subs.
sub outcome {
    my ( $mq, @attempts ) = @_;
    my $worker = spawn sub {
        warnings_of sub { $_->( $mq->reserve( wait => 10 ) ) for @attempts };
    };
    my $outcome = eval { [ $mq->call( { n => 20 }, wait => 10 ) ] } // $@;
    reap $worker;
    return $outcome;
}

sub result_of {
    my ( $mq, $job ) = @_;
    return scalar $server->item( "MQ:result:$mq->{name}:" . $job->id );
}

subtest 'results' => sub {
    my $mq = queue();
    is_deeply outcome( $mq, sub { $_[0]->done( [ $_[0]->body->{n} + 1 ] ) } ), [ [21] ],
        'a reference';
    for my $result ( 'text', q{}, 0, undef, "ends in a space \0 " ) {
        is_deeply outcome( $mq, sub { $_[0]->done($result) } ), [$result], 'a plain value';
    }
    is_deeply outcome( $mq, sub { $mq->done_many(@_) } ), [undef], 'none from done_many';
    is_deeply outcome( $mq, sub { $_[0]->retry }, sub { $_[0]->postpone(0.1) },
        sub { $_[0]->done(3) } ),
        [3], 'that of a later attempt';
    is_deeply outcome( queue( serializer => 'json' ), sub { $_[0]->done( $_[0]->body ) } ),
        [ { n => 20 } ], 'through the serializer';
    is_deeply [ @{ $mq->stats }{qw(length reserved failed)} ], [ 0, 0, 0 ], 'the jobs are done';
};

subtest 'failures' => sub {
    my $mq = queue( max_attempts => 1 );
    like outcome( $mq, sub { $_[0]->fail('no such user') } ),
        qr/\Aqueue[ ]'\w+':[ ]job[ ]\d+[ ]failed:[ ]no[ ]such[ ]user/x, 'fail';
    like outcome( $mq, sub { $_[0]->retry( error => 'disk full' ) } ), qr/failed:[ ]disk[ ]full/x,
        'the last attempt';
    like outcome( $mq, sub { $_[0]->fail("\x{263a}") } ), qr/failed:[ ]\x{263a}/x,
        'wide characters';
    like outcome( $mq, sub { $_[0]->fail("a\0b") } ), qr/failed:[ ]a\0b/x, 'a NUL';
    is_deeply [ map { $_->{body} } $mq->failures(5) ], [ ( { n => 20 } ) x 4 ], 'all are kept';

    my $code = sub { 1 };
    like outcome( $mq, sub { $_[0]->done($code) } ), qr/result[ ]cannot[ ]be[ ]encoded/x,
        'a result that cannot be encoded';
    my $noise = pack 'N*', map { rand 2**32 } 1 .. 300_000;
    like outcome( $mq, sub { $_[0]->done($noise) } ), qr/result[ ]could[ ]not[ ]be[ ]stored/x,
        'or is too large';
    is_deeply [ @{ $mq->stats }{qw(reserved failed)} ], [ 0, 4 ], 'leaves its job done';
};

subtest 'a result that nobody waits for is not even encoded' => sub {
    my $encoded = 0;
    my $mq      = queue( serializer => [ sub { $encoded++; $_[0] }, sub { $_[0] } ] );
    $mq->send('plain');
    like death_of( sub { $mq->call( 'late', wait => 0.05 ) } ), qr/timed[ ]out/x, 'wait runs out';
    local $SIG{ALRM} = sub { die "alarm\n" };
    is death_of( sub { alarm 0.3; $mq->call( 'interrupted', wait => 10 ) } ), "alarm\n", 'a signal';

    my @jobs = $mq->reserve_many(5);
    is_deeply [ map { $_->body } @jobs ], [qw(plain late interrupted)], 'the jobs still run';
    is scalar( grep { $_->done('result') } @jobs ), 3, 'and are done';
    is_deeply [ $encoded, map { result_of( $mq, $_ ) } @jobs ], [ 3, (undef) x 3 ],
        'without results';
};

subtest 'the result for a caller that was killed expires' => sub {
    my $mq     = queue();
    my $caller = spawn sub { $mq->call( 'x', wait => 1000 ) };
    my $job    = $mq->reserve( wait => 10 );
    reap( $caller, 'KILL' );
    $job->done('uncollected');
    is result_of( $mq, $job ), 'uncollected', 'it is stored';
    like $server->ask( "mg MQ:result:$mq->{name}:" . $job->id . ' t' ), qr/[ ]t(?:5\d|60)\z/x,
        'for a minute';
};

subtest 'a lost result key' => sub {
    my $mq = queue();
    like outcome( $mq, sub { $server->ask( "delete MQ:result:$mq->{name}:" . $_[0]->id ) } ),
        qr/server[ ]has[ ]lost/x, 'ends the wait';
};

subtest 'bad arguments' => sub {
    my $mq = queue();
    like death_of( sub { $mq->call('x') } ), qr/needs[ ]the[ ]option[ ]wait/x, 'no wait';
    like death_of( sub { $mq->call( 'x',   wait => -1 ) } ), qr/wait[ ]must[ ]be/x, 'a bad one';
    like death_of( sub { $mq->call( undef, wait => 1 ) } ),  qr/undef/x,            'no message';
    is $mq->length, 0, 'send nothing';
};

done_testing;
