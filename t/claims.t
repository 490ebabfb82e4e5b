# A receiver that stays alive loses nothing and doubles nothing when its claim, or the reply to it,
# is lost or late.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestFaults qw(check_account claim run_faults);
use TestKit    qw(drain eventually memcached_or_skip name side_by_side warnings_of);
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
for my $fault ( 'a stopped server', 'a cut', 'a lost reply', 'a lost request', 'a late request' ) {
    push @crowds, map { [ fault => $fault, @{$_} ] } [ receivers => 1 ],
        [ receivers => 1, batch => 20, pause => 0.008 ],
        [ receivers => 4, pause => 0.008 ],
        [ receivers => 4, batch => 20 ];
}
push @crowds,
    [ fault => 'a cut',          receivers => 1, pause => 0.008 ],
    [ fault => 'a cut',          receivers => 4 ],
    [ fault => 'a cut',          receivers => 4, servers => 3,  batch   => 20 ],
    [ fault => 'a late request', receivers => 1, servers => 3,  batch   => 20 ],
    [ fault => 'a bad network',  receivers => 1, servers => 3,  strikes => 1 ],
    [ fault => 'a bad network',  receivers => 4, batch   => 20, strikes => 1 ];
my %quick = ( strikes => 3, timeout => $TIMEOUT, latency => 0.003 );
my @runs;
for my $crowd (@crowds) {
    push @runs, "@{$crowd}", sub { run_faults( %quick, @{$crowd} ) };
}
check_account( @{$_} ) for side_by_side( 13, @runs );

subtest 'an object that ends in doubt recovers first' => sub {
    my ( $proxy, $mq, $direct ) = backlog();
    my @got = ( map( { try_recv($mq) } 1 .. 3 ), cut_off_in_claim( $proxy, $mq ) );
    $proxy->heal;
    warnings_of sub { undef $mq };
    is_deeply flaws_of( @got, @{ drain($direct) } ), $FLAWLESS, 'the next receiver gets the rest';
};

subtest 'if it cannot, it names the positions at stake' => sub {
    my ( $proxy, $mq, $direct ) = backlog();
    cut_off_in_claim( $proxy, $mq );
    my $position = 0 + $server->item( $direct->{tail} );
    like join( q{}, warnings_of sub { undef $mq } ), qr/\b$position\b/x, 'in a warning';
};

subtest 'what 2009 receivers took, and left stored, is not repeated' => sub {
    my ( $proxy, $mq, $direct ) = backlog();
    my $take_as_in_2009 =
        sub { scalar $server->item( $direct->{name} . $server->ask("incr $direct->{tail} 1") ) };
    my @got = map { ( $take_as_in_2009->(), try_recv($mq) ) } 1 .. 5;
    push @got, cut_off_in_claim( $proxy, $mq ), map { $take_as_in_2009->() } 1 .. 100;
    $proxy->heal;
    my @warnings = warnings_of sub { collect( $mq, \@got, @ALL - 1 ); undef $mq };
    my $flaws    = flaws_of( @got, @{ drain($direct) } );
    is_deeply $flaws->{doubled}, [], 'nothing is doubled';
    is $direct->failed_queue->length, 0, 'or parked';
    ok !@{ $flaws->{lost} } || @{ $flaws->{lost} } == 1 && @warnings,
        'the one message in doubt is delivered or warned of';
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
};

done_testing;
