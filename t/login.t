# The text login of memcached -Y. SASL is in xt/sasl.t.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit   qw(death_of memcached_or_skip name);
use TestLogin qw(bad_logins_are_reported everything_works);

delete @ENV{qw(MEMQUEUE_USERNAME MEMQUEUE_PASSWORD)};
my %login = ( username => 'alice', password => 'sesame-7' );
my $open  = memcached_or_skip();

SKIP: {
    my $server = eval { TestServer->with_text_login( @login{qw(username password)} ) }
        or skip 'this memcached has no -Y', 1;
    everything_works( $server, %login );
    bad_logins_are_reported( $server, %login );

    local @ENV{qw(MEMQUEUE_USERNAME MEMQUEUE_PASSWORD)} = @login{qw(username password)};
    like death_of( sub { MemQueue->new( name(), $server->address, { username => q{} } )->send(1) }
        ),
        qr/needs[ ]a[ ]login/x, 'an empty username overrides the environment';
}

sub writes_with {
    my (%options) = @_;
    my $before = $open->statistic('cmd_set');
    MemQueue::Lock->new( 'l', $open->address, \%options )->owner;
    return $open->statistic('cmd_set') - $before;
}
is writes_with(%login), writes_with(), 'a server that asks for no login is sent none';

for (
    [ 'half a login',   qr/both/x,        { password => 'sesame' } ],
    [ 'a NUL byte',     qr/NUL/x,         { %login, password => "sesame\0" } ],
    [ 'a long one',     qr/255[ ]bytes/x, { %login, password => 'sesame' x 50 } ],
    [ 'in the address', qr/username/x,    { servers => 'alice:sesame@' . $open->address } ],
    )
{
    my ( $what, $cause, $options ) = @{$_};
    my $error = death_of( sub { MemQueue->new( name(), $open->address, $options ) } );
    like $error,   $cause,      "$what is refused";
    unlike $error, qr/sesame/x, 'without the password';
}

done_testing;
