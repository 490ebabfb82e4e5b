package TestLogin;

# What must hold for a server with a login, of whichever kind.

use 5.014;
use strict;
use warnings;

use Exporter qw(import);
use MemQueue;
use Test::More;
use TestKit qw(death_of drain name reap spawn warnings_of);

our @EXPORT_OK = qw(bad_logins_are_reported everything_works);

sub everything_works {
    my ( $server, %login ) = @_;
    my $mq = MemQueue->new( name(), $server->address, \%login );
    _use_all( $mq, 'after a login' );
    $server->restart;
    warnings_of sub { $mq->length };
    _use_all( $mq, 'after a reconnect' );

    $mq->send('from the parent');
    is reap( spawn sub { $mq->recv } ), 'from the parent', 'a forked child logs in';

    local @ENV{qw(MEMQUEUE_USERNAME MEMQUEUE_PASSWORD)} = @login{qw(username password)};
    ok( MemQueue->new( name(), $server->address )->send(1), 'the login may be in the environment' );
    return;
}

sub _use_all {
    my ( $mq, $when ) = @_;
    $mq->send($_) for 1 .. 20;
    $mq->send_many( 21 .. 400 );
    is_deeply [ $mq->recv_many(300), @{ drain($mq) } ], [ 1 .. 400 ], "$when: queue and batches";
    like death_of( sub { $mq->send_many( 'x' x 2e6, 1 ) } ), qr/too[ ]large/x, "$when: a refusal";

    $mq->send_many( 1 .. 30 );
    $mq->reserve->retry;
    my @bodies;
    $mq->work( sub { push @bodies, $_[0]->body; $mq->length }, max_idle => 0.3 );
    is_deeply [ grep { $_ > 1 } @bodies ], [ 2 .. 30 ], "$when: jobs";
    while ( @bodies < 30 && ( my $job = $mq->reserve( wait => 10 ) ) ) {
        push @bodies, $job->body;
        $job->done;
    }
    is scalar( grep { $_ == 1 } @bodies ), 1, "$when: a retry";

    my $lock = $mq->lock('l');
    ok !$mq->lock( 'l', wait => 0 ) && $lock->extend(5) && $lock->fence && $lock->release,
        "$when: a lock";
    my $cell = $mq->cell( name() );
    $cell->update( sub { 1 + ( $_[0] // 0 ) } ) for 1 .. 3;
    return is $cell->get, 3, "$when: a cell";
}

sub bad_logins_are_reported {
    my ( $server, %login ) = @_;
    my $admitted = MemQueue->new( name(), $server->address, \%login );
    $admitted->send(1);

    my $failure = sub {
        my (%options) = @_;
        return death_of( sub { MemQueue->new( name(), $server->address, \%options )->send(1) } );
    };
    like $failure->(), qr/needs[ ]a[ ]login/x, 'a missing login, beside a connection that has one';
    like $failure->( %login, username => 'nobody' ), qr/login[ ]was[ ]refused/x, 'a wrong username';
    my $error = $failure->( %login, password => 'guesswork' );
    like $error,   qr/login[ ]was[ ]refused/x, 'a wrong password';
    unlike $error, qr/guesswork/x,             'which is not quoted';
    return like death_of( sub { MemQueue::Lock->new( 'l', $server->address )->acquire } ),
        qr/needs[ ]a[ ]login/x, 'a lock reports the same';
}

1;
