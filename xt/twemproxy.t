use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib 't/lib';
use MemQueue;
use Test::More;
use TestCrowd qw(flawless run_crowd);
use TestKit   qw(death_of drain name reap spawn warnings_of);

my @backends = map { TestServer->new } 1 .. 3;
my $config   = File::Temp->new( SUFFIX => '.yml' );
my $proxy    = TestServer->launch(
    sub {
        my ($port) = @_;
        $config->seek( 0, 0 );
        print {$config}
            "pool:\n  listen: 127.0.0.1:$port\n  hash: murmur\n  distribution: modula\n",
            "  auto_eject_hosts: false\n  timeout: 500\n  servers:\n",
            map { '    - ' . $_->address . ":1\n" } @backends;
        $config->flush;
        return ( qw(nutcracker -o /dev/null -a 127.0.0.1 -s),
            TestServer::free_port(), '-c', "$config" );
    }
);
my $mq = MemQueue->new( name(), $proxy->address );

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
        $cell->update( sub { 1 + ( $_[0] // 0 ) } ) for 1 .. 1500;
    };
    reap $_ for map { spawn $count } 1 .. 3;
    is $cell->get, 4500, 'a cell';
}

$mq->send_many( 1 .. 100 );
$_->hang for @backends;
like death_of( sub { $mq->recv_wait(0) } ), qr/\Acache[ ]error/x, q{a backend's failure is no miss};
$_->resume for @backends;
warnings_of sub { is_deeply drain($mq), [ 1 .. 100 ], 'and loses nothing' };

done_testing;
