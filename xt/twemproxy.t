use 5.014;
use strict;
use warnings;

use lib qw(t/lib xt/lib);
use MemQueue;
use Test::More;
use TestCrowd qw(flawless run_crowd);
use TestKit   qw(death_of drain name reap spawn warnings_of);
use TestProxy;
use Time::HiRes qw(sleep);
use Twemproxy   qw(twemproxy_for);

my @backends = map { TestServer->new } 1 .. 3;
my $proxy    = twemproxy_for(@backends);
my $mq       = MemQueue->new( name(), $proxy->address );

is_deeply run_crowd(
    servers   => [ $proxy->address ],
    senders   => 4,
    receivers => 4,
    messages  => 3000,
    batch     => 20
    ),
    flawless(), 'single and batch calls in a crowd';
like death_of( sub { $mq->send_many( 1 .. 300, 'x' x 2e6, 301 ) } ), qr/too[ ]large/x,
    'a refusal is seen';
cmp_ok $_->statistic('curr_items'), '>', 50, 'messages are spread' for @backends;
is_deeply drain($mq), [ 1 .. 300 ], 'and come back';

$mq->send_many( 1 .. 2000 );
reap spawn sub { $mq->reserve( ttl => 0.1 )->body };
my @workers = map {
    spawn sub {
        my @bodies;
        $mq->work( sub { push @bodies, $_[0]->body }, max_idle => 5 );
        \@bodies;
    }
} 1 .. 3;
is_deeply [ sort { $a <=> $b } map { @{ reap $_ } } @workers ], [ 1 .. 2000 ],
    'jobs, an abandoned one included';

my $lock = $mq->lock('l');
ok !$mq->lock( 'l', wait => 0 ) && $lock->extend(5) && $lock->fence && $lock->release, 'a lock';
for my $cell ( map { $mq->cell("cell$_") } 1 .. 3 ) {
    my $count = sub {
        $cell->update( sub { 1 + ( $_[0] // 0 ) } ) for 1 .. 300;
    };
    reap $_ for map { spawn $count } 1 .. 3;
    is $cell->get, 900, 'a cell';
}

# Through a proxy that is farther from one server, a read overtakes an earlier write to that one.
my $far_backend = TestProxy->new( $backends[0] );
$far_backend->latency(0.002);
my $far_proxy = twemproxy_for( $far_backend, @backends[ 1, 2 ] );

# The near client goes on for as long as the far one, and leaves it gaps in which to get the lock.
for my $key ( map { "shared$_" } 1 .. 6 ) {
    my ( $near, $far ) = map { MemQueue::Cell->new( $key, $_->address ) } $proxy, $far_proxy;
    my $add_one = sub { 1 + ( $_[0] // 0 ) };
    my $rival   = spawn sub {
        my $updates = 0;
        while ( !$mq->length ) {
            $near->update($add_one);
            $updates++;
            sleep 0.001;
        }
        $updates;
    };
    my @deaths = grep {
        !eval { $far->update($add_one) }
    } 1 .. 15;
    $mq->send('stop');
    is_deeply [ 15 + reap($rival), @deaths ], [ $near->get ], 'a cell behind two proxies';
    $mq->clear;
}

$mq->send_many( 1 .. 100 );
$_->hang for @backends;
like death_of( sub { $mq->recv_wait(0) } ), qr/\Acache[ ]error/x, q{a backend's failure is no miss};
$_->resume for @backends;

# A claim that the backend carries out late makes its message late too.
my @received;
warnings_of sub { push @received, $mq->recv_wait(10) // last for 1 .. 100 };
is_deeply [ sort { $a <=> $b } @received, @{ drain($mq) } ], [ 1 .. 100 ], 'and loses nothing';

done_testing;
