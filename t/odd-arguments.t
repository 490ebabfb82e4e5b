# Magic, overloading and re-entry cannot crash the process or lose a message.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain memcached_or_skip name);

my $server = memcached_or_skip();
sub fresh { return MemQueue->new( name(), $server->address ) }

# A tied scalar or an overloaded object, whose value comes from a sub.
package Computed {
    use overload q{""} => \&FETCH, fallback => 1;
    sub TIESCALAR { my ( $class, $code ) = @_; return bless { code => $code }, $class }
    sub FETCH { my ($self) = @_; return $self->{code}->() }
}

package Hooked {    ## no critic (ProhibitMultiplePackages)
    our ( $ON_FREEZE, $ON_THAW );
    sub STORABLE_freeze { $ON_FREEZE->() if $ON_FREEZE; return 'frozen' }
    sub STORABLE_thaw   { $ON_THAW->()   if $ON_THAW;   return }
}

subtest 'tied and overloaded values' => sub {
    my $mq      = fresh();
    my $fetches = 0;
    tie my $counter, 'Computed', sub { ++$fetches };
    $mq->send($counter);
    $mq->send_many( $counter, 'plain', $counter );
    if ( 'captured' =~ /(cap)/x ) { $mq->send($1) }
    $mq->send( substr 'substring', 0, 3 );
    is_deeply drain($mq), [ 1, 2, 'plain', 3, 'cap', 'sub' ], 'are read once each';

    $mq->send_many( 1 .. 3 );
    my $two = Computed->TIESCALAR( sub { 2 } );
    is_deeply [ $mq->recv_many( $two, wait => $two ) ], [ 1, 2 ], 'can be numbers';

    tie my $bomb, 'Computed', sub { die "boom\n" };
    is death_of( sub { $mq->$_($bomb) } ), "boom\n", "can die in $_"
        for qw(send send_many recv_many recv_wait peek cell);
    is_deeply drain($mq), [3], 'and change nothing';
};

subtest 'an argument that destroys the others' => sub {
    my $mq = fresh();
    tie my $saboteur, 'Computed', sub { undef $mq; 'sent' };
    my $name = substr $mq->{name}, length 'MEMQUEUE_';
    ok $mq->send($saboteur), 'the queue object';

    $mq = MemQueue->new( $name, $server->address );
    my @messages = ( 'a' x 100, bless( {}, 'Hooked' ), 'b' x 100 );
    local $Hooked::ON_FREEZE = sub { @messages = () };
    is $mq->send_many(@messages), 3, 'the other messages';
    is_deeply drain($mq), [ 'sent', 'a' x 100, {}, 'b' x 100 ], 'all arrive';
};

subtest 'a thaw hook that uses the queue' => sub {
    my $mq = fresh();
    $mq->send_many( bless( {}, 'Hooked' ), 'second' );
    my $refusal;
    local $Hooked::ON_THAW = sub {
        $mq->send( 'length ' . $mq->length );
        $refusal = death_of sub { $mq->recv };
    };
    is_deeply [ $mq->recv_many(2), $mq->recv ], [ {}, 'second', 'length 2' ], 'can send';
    like $refusal, qr/middle[ ]of[ ]decoding/x, 'but not receive';
};

subtest 'local on the object' => sub {
    our %ALIAS;
    my $mq = fresh();
    local *ALIAS = $mq;
    { local %ALIAS = () }
    ok $mq->send('still'), 'leaves it working';
};

done_testing;
