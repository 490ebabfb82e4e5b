# A receiver that stays alive loses nothing and doubles nothing when its claim, or the reply to it,
# is lost or late. Other mishaps leave nothing behind, repeat nothing, and are not kept silent.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestFaults qw(check_account claim run_faults);
use TestKit
    qw(drain errors_of eventually memcached_or_skip name reap run_perl side_by_side spawn warnings_of);
use TestProxy;

my $server  = memcached_or_skip();
my $TIMEOUT = 0.2;
my @ALL     = 1 .. 300;

# A backlog, an object that reaches it through a proxy, and one that reaches it directly.
sub backlog {
    my $name   = name() . $$;
    my $proxy  = TestProxy->new($server);
    my $direct = MemQueue->new( $name, $server->address, select_timeout => 30 );
    $direct->send_many(@ALL);
    return ( $proxy, MemQueue->new( $name, $proxy->address, select_timeout => $TIMEOUT ), $direct );
}

# What one call gives, which is nothing if the server cannot be reached.
sub try_recv {
    my ( $mq, $batch ) = @_;
    my @got;
    eval { @got = $batch ? $mq->recv_many($batch) : $mq->recv_wait(0); 1 }
        or $@ =~ /cache[ ]error/x
        or BAIL_OUT($@);
    return grep { defined } @got;
}

# Receives until `@{$got}` is so long, and then whatever else there is.
sub collect {
    my ( $mq, $got, $count ) = @_;
    eventually sub { push @{$got}, try_recv( $mq, 1000 ); @{$got} >= $count }, 45;
    push @{$got}, try_recv( $mq, 1000 );
    return;
}

# The server carries out a claim, and then cannot be reached until the proxy is healed.
sub cut_off_in_claim {
    my ( $proxy, $mq ) = @_;
    $proxy->lose_reply_to( claim() );
    $proxy->lose_request( q{.}, rate => 1, afterwards => 1 );
    my @got;
    eventually sub { push @got, try_recv($mq); !$proxy->pending };
    return @got;
}

# The messages of @ALL that are missing, and those that came more than once.
sub flaws_of {
    my (@got) = @_;
    my %count;
    $count{$_}++ for @got;
    return {
        lost    => [ grep { !$count{$_} } @ALL ],
        doubled => [ grep { ( $count{$_} // 0 ) > 1 } @ALL ]
    };
}
my $FLAWLESS = { lost => [], doubled => [] };

sub first_claim {
    my ( $batch, $method, @fault ) = @_;
    my ( $proxy, $mq ) = backlog();
    $proxy->$method(@fault);
    my @got;
    eventually sub { push @got, try_recv( $mq, $batch ); $proxy->fired };
    $proxy->heal;
    collect( $mq, \@got, scalar @ALL );
    errors_of sub { undef $mq };
    return flaws_of(@got);
}

my %fault_of = (
    'is cut off'       => [ lose_reply_to => claim() ],
    'gets no reply'    => [ lose_reply_to => claim(),      silent => 1 ],
    'never arrives'    => [ lose_request  => claim(),      silent => 1 ],
    'arrives too late' => [ delay         => 3 * $TIMEOUT, claim() ],
);
my @first_claims;
for my $fate ( sort keys %fault_of ) {
    for my $batch ( 0, 100 ) {
        push @first_claims, "a new object's first claim $fate" . ( $batch ? ', in a batch' : q{} ),
            sub { first_claim( $batch, @{ $fault_of{$fate} } ) };
    }
}
is_deeply $_->[1], $FLAWLESS, $_->[0] for side_by_side( 8, @first_claims );

my @crowds;
for my $fault ( 'a stopped server', 'a cut', 'a late request' ) {
    push @crowds, map { [ fault => $fault, @{$_} ] } [ receivers => 1, pause => 0.008 ],
        [ receivers => 4, batch => 20 ];
}
push @crowds,
    [ fault => 'a cut',          receivers => 1, packed => 1 ],
    [ fault => 'a lost reply',   receivers => 4 ],
    [ fault => 'a lost request', receivers => 4, servers => 3, batch => 20 ],
    [ fault => 'a late request', receivers => 1, servers => 3, batch => 20 ],
    [ fault => 'a bad network',  receivers => 1, strikes => 1 ],
    [ fault => 'a bad network',  receivers => 4, packed  => 1, batch => 20, strikes => 1 ];
my %quick = ( strikes => 3, timeout => $TIMEOUT, latency => 0.003 );
my @runs;
for my $crowd (@crowds) {
    push @runs, "@{$crowd}", sub { run_faults( %quick, @{$crowd} ) };
}
check_account( @{$_} ) for side_by_side( 12, @runs );

subtest 'an object that ends in doubt recovers first' => sub {
    my ( $proxy, $mq, $direct ) = backlog();
    my @got = ( map( { try_recv($mq) } 1 .. 3 ), cut_off_in_claim( $proxy, $mq ) );
    $proxy->heal;
    errors_of sub { undef $mq };
    is_deeply flaws_of( @got, @{ drain($direct) } ), $FLAWLESS, 'the next receiver gets the rest';
};

subtest 'if it cannot, it names the positions at stake' => sub {
    my ( $proxy, $mq, $direct ) = backlog();
    cut_off_in_claim( $proxy, $mq );
    my $position = 0 + $server->item( $direct->{tail} );
    like errors_of( sub { undef $mq } ), qr/\b$position\b/x, 'on standard error';
};

subtest 'what 2009 receivers took, and left stored, is not repeated' => sub {
    my ( $proxy, $mq, $direct ) = backlog();
    my $take_as_in_2009 =
        sub { scalar $server->item( $direct->{name} . $server->ask("incr $direct->{tail} 1") ) };
    my @got = map { ( $take_as_in_2009->(), try_recv($mq) ) } 1 .. 5;
    push @got, cut_off_in_claim( $proxy, $mq ), map { $take_as_in_2009->() } 1 .. 100;
    $proxy->heal;
    my @warnings = warnings_of sub { collect( $mq, \@got, @ALL - 1 ) };
    push @warnings, grep { length } errors_of sub { undef $mq };
    my $flaws = flaws_of( @got, @{ drain($direct) } );
    is_deeply $flaws->{doubled}, [], 'nothing is doubled';
    is $direct->failed_queue->length, 0, 'or parked';
    ok !@{ $flaws->{lost} } || @{ $flaws->{lost} } == 1 && @warnings,
        'the one message in doubt is delivered or warned of';
};

subtest 'a first claim beside a solo run is small' => sub {
    my $proxy = TestProxy->new($server);
    my $name  = name();
    my $solo  = MemQueue->new( $name, $server->address );
    $solo->send_many( 1 .. 100 );
    $solo->recv for 1 .. 20;
    $proxy->lose_reply_to('^incr.*_tail');
    my $got;
    my @warnings = warnings_of sub {
        my $mq = MemQueue->new( $name, $proxy->address );
        $got = [ $mq->recv_many(50), @{ drain($mq) } ];
    };
    is_deeply $got, [ 22 .. 100 ],                          'so that its loss holds up one message';
    is_deeply [ map { $_->{body} } $solo->failures ], [21], 'which goes to the failed queue';
    like "@warnings", qr/may[ ]have[ ]been[ ]delivered/x, 'with a warning';
};

subtest 'jobs that workers hold are left to them' => sub {
    my ( $proxy, $mq, $direct ) = backlog();
    my @got  = cut_off_in_claim( $proxy, $mq );
    my @jobs = map { $direct->reserve( ttl => 600 ) } 1 .. 5;
    push @got, map { $_->body } @jobs;
    shift(@jobs)->retry( after => 600 );
    $proxy->heal;
    collect( $mq, \@got, scalar @ALL );
    is_deeply flaws_of(@got), $FLAWLESS, 'the receiver recovers its own message, and no other';
    is scalar( grep { $_->done } @jobs ), 4, 'the workers finish';
    errors_of sub { undef $mq };
};

subtest 'a receiver that ends without cleaning up leaves no message on the server' => sub {
    my $mq    = MemQueue->new( name(), $server->address );
    my $first = $server->item( $mq->{tail} ) + 1;
    $mq->send_many(@ALL);
    my @got = map {
        reap spawn sub { $mq->recv }
    } 1 .. 20;
    my $code = 'my $mq = MemQueue->new(@ARGV); syswrite STDOUT, $mq->recv; exec $^X, "-e1"';
    push @got,
        (
        run_perl(
            q{}, '-MMemQueue', '-e', $code, $mq->{name} =~ s/\AMEMQUEUE_//rx,
            $server->address
        )
        )[1];
    is_deeply \@got, [ 1 .. 21 ], 'twenty end by _exit, and one by exec';
    my $stored = sub {
        grep { defined $server->item( $mq->{name} . ( $first + $_ ) ) } 0 .. 21;
    };
    ok eventually( sub { "@{[ $stored->() ]}" eq '21' } ), 'only the next message is stored';
};

subtest 'a lost tail does not bring back what 2009 receivers took' => sub {
    my $name = name();
    my $mq   = MemQueue->new( $name, $server->address );
    $mq->send_many( 1 .. 3000 );
    $server->ask("incr $mq->{tail} 2000");
    is_deeply [ map { $mq->recv } 1 .. 500 ], [ 2001 .. 2500 ], 'we take over';
    my $tail = $mq->{tail};
    undef $mq;
    $server->ask("delete $tail");
    my $got;
    warnings_of sub { $got = drain( MemQueue->new( $name, $server->address ) ) };
    is_deeply $got, [ 2501 .. 3000 ], 'a new receiver gets the rest, and no more';
};

subtest 'a receiver that knew of a backlog warns of a restart that a sender met first' => sub {
    my $own  = TestServer->new;
    my $name = name();
    my $mq   = MemQueue->new( $name, $own->address );
    $mq->send_many(@ALL);
    $mq->recv;
    $own->restart;
    reap spawn sub { MemQueue->new( $name, $own->address )->send('after') };
    my @got;
    my @warnings = warnings_of sub {
        eventually sub { push @got, try_recv($mq) }
    };
    is_deeply \@got, ['after'], 'it goes on with the new queue';
    like "@warnings", qr/lost[ ]the[ ]queue/x, 'and warns';
};

subtest 'a sender whose messages push out older ones is warned' => sub {
    my $own  = TestServer->new(qw(-m 8));
    my $junk = 'x' x 10_000;
    $own->ask( join "\r\n", map { "set other$_ 0 0 10000 noreply\r\n$junk" } 1 .. 1000 );
    my $mq = MemQueue->new( name(), $own->address );
    my ( $sent, @warnings ) = (0);
    while ( !@warnings && $sent < 20_000 ) {
        @warnings = warnings_of sub { $sent += $mq->send( 'x' x 100 ) for 1 .. 100 };
    }
    cmp_ok $own->statistic('evictions'), '>', 0, 'the server evicts';
    like "@warnings", qr/evict.*-M\b/sx, "the warning names the cure, by message $sent";
};

subtest 'a job is done in the queue that it came from' => sub {
    my @queues = map { MemQueue->new( name(), $server->address ) } 1, 2;
    for my $mq (@queues) {
        $server->put( $_, 0 ) for @{$mq}{qw(head tail)};    # so that the slots have equal numbers
        $server->ask("incr $mq->{head} 1");
        $server->put( "$mq->{name}1", $mq->{name} );
    }
    my ( $mine, $other ) = map { $_->{name} } @queues;
    my $job = $queues[0]->reserve;
    @{ $queues[0] }{qw(name head tail)} = @{ $queues[1] }{qw(name head tail)};
    ok $job->done, 'although its object has got another name';
    is scalar $server->item("${mine}1"), undef,  'its message is gone';
    is $queues[1]->recv,                 $other, q{and the other queue's is not};
};

done_testing;
