# Old and new processes share a live queue, whichever created it.
use 5.014;
use strict;
use warnings;

use lib qw(t/lib xt/lib);
use MemQueue;
use OldQueue;
use Test::More;
use TestCrowd qw(flawless run_crowd);
use TestKit   qw(drain name run_perl);

my @servers = map { TestServer->new } 1 .. 3;
my ( $one, $two, $three ) = map { $_->address } @servers;
my @messages = (
    ( map { "m$_" } 1 .. 60 ),
    q{}, "\0\xff", [ 1, { a => "\x{43f}" } ],
    'z' x 5000, [ 'z' x 5000 ]
);
my %setups = (
    'one server'  => [ [$one] ],
    three         => [ [ $one,        $two, $three ],        compress_threshold => 100 ],
    'and weights' => [ [ [ $one, 2 ], $two, [ $three, 4 ] ], namespace          => 'ns:' ],
);

for my $class ( OldQueue::classes() ) {
    for my $setup ( sort keys %setups ) {
        for my $creator ( $class, 'MemQueue' ) {
            my @arguments = ( "th\xe9" . name(), @{ $setups{$setup} } );
            $creator->new(@arguments);
            my ( $old, $new ) = map { $_->new(@arguments) } $class, 'MemQueue';
            my $case = "$class, $setup, created by $creator";

            $old->send($_) for @messages;
            is_deeply [ $new->length, drain($new) ], [ scalar @messages, \@messages ],
                "$case: old to new";
            $new->send($_) for @messages;
            $new->send_many(@messages);
            is_deeply [ $old->length, map { $old->recv } 0 .. 2 * @messages ],
                [ 2 * @messages, @messages, @messages, 'empty' ], 'new to old';
            $new->send("\x{43f}");
            is $old->recv, "\xd0\xbf", 'characters reach it as UTF-8';

            $old->send('job');
            is $new->reserve->body, 'job', 'its messages can be jobs';
            $new->cell("cell$_")->set( [$_] ) for 1 .. 9;
            is_deeply [ map { $old->{memd}->get("cell$_") } 1 .. 9 ], [ map { [$_] } 1 .. 9 ],
                'it can read cells';
        }
    }

    my $half_are_old = sub {
        my ( $name, $sender ) = @_;
        return if $sender % 2;
        Cache::Memcached->disconnect_all;
        my $old = $class->new( $name, [ $one, $two, $three ] );
        return sub { $old->send(@_) };
    };
    is_deeply run_crowd(
        servers   => [ $one, $two, $three ],
        senders   => 4,
        receivers => 4,
        messages  => 5000,
        send      => $half_are_old
        ),
        flawless(), "$class senders beside new ones";
}

# The script's server is moved to this test's own.
for my $folder ( OldQueue::original_folder() ) {
    open my $file, '<', "$folder/example.pl" or die "example.pl: $!\n";
    my $script = join q{}, readline $file;
    close $file                               or die "close: $!\n";
    $script =~ s/127[.]0[.]0[.]1:11211/$one/x or die "the example has no server\n";
    my ( $status, undef, $printed ) = run_perl( $script, '-MMemQueue', q{-} );
    is_deeply [ $status, map { s/[ ]at[ ]-[ ]line.*//rx } split /\n/x, $printed ],
        [ 0, ( map { "message $_" x 100 } 0 .. 1000 ), 'len 0' ], 'the original example';
}

done_testing;
