use 5.014;
use strict;
use warnings;

use Config;
use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(eventually memcached_or_skip name reap run_perl spawn);
use TestProxy;
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();

# Longer than a lock with a ttl of up to a second lasts by itself.
my $LONG = 3.3;

sub fresh {
    my (@options) = @_;
    return MemQueue::Lock->new( name() . $$, $server->address,
        { ttl => 0.5, renew => 1, @options } );
}

sub comes_free {
    my ($lock) = @_;
    return eventually sub { !$lock->owner };
}

# Each is true if it went well. They run side by side.
my %cases = (
    'renew keeps a lock through one long system call' => sub {
        my $lock = fresh();
        $lock->acquire;
        return sleep($LONG) >= $LONG && $lock->release && !$lock->owner;
    },
    'so does synchronize, and leaves the alarm alone' => sub {
        my $lock = fresh( renew => 0 );
        alarm 100;
        return $lock->synchronize( sub { sleep $LONG; $lock->held } ) && alarm(0) > 50;
    },
    'and a cell with renew, for an update' => sub {
        my $cell = MemQueue::Cell->new( 'slow', $server->address, { ttl => 0.5, renew => 1 } );
        return $cell->update( sub { sleep $LONG; $server->item('MQ:cell-lock:slow') } );
    },
    'many locks are kept at once' => sub {
        my @locks = map { fresh( limit => 2 ) } 1 .. 20;
        $_->acquire for @locks;
        sleep $LONG;
        return 20 == grep { $_->release } @locks;
    },
    'a shorter extend does not let it run out' => sub {
        my $lock = fresh( ttl => 600 );
        $lock->acquire && $lock->extend(0.5);
        sleep $LONG;
        return $lock->held;
    },
    'a longer extend is not cut short' => sub {
        my $lock = fresh();
        $lock->acquire && $lock->extend(600);
        sleep 0.5;
        $lock->detach;
        sleep $LONG;
        return $lock->owner;
    },
    'detach ends the renewing' => sub {
        my $lock = fresh();
        return $lock->acquire && $lock->detach && comes_free($lock);
    },
    'a lost lock does not come back' => sub {
        my $lock = MemQueue::Lock->new( 'lost', $server->address, { ttl => 0.5, renew => 1 } );
        $lock->acquire;
        $server->ask('delete MQ:lock:lost');
        sleep 1;
        return !$lock->owner && !$lock->release;
    },
    'a stopped holder loses it' => sub {
        my $lock   = fresh();
        my $holder = spawn sub { $lock->acquire; kill 'STOP', $$; !$lock->held };
        eventually sub { $lock->owner };
        my $freed = comes_free($lock);
        return reap( $holder, 'CONT' ) && $freed;
    },
    q{a child keeps its own locks, and not its parent's} => sub {
        my ( $parents, $own ) = ( fresh(), fresh() );
        $parents->acquire;
        my $child = spawn sub { $own->acquire; sleep $LONG; $own->held && comes_free($parents) };
        $parents->detach;
        return reap $child;
    },
    'renewals do not upset the holder' => sub {
        my $lock = fresh( ttl => 0.01 );
        for my $step ( 0 .. 14 ) {
            $lock->acquire;
            sleep 0.1995 + $step / 10_000;
            return 0 if !$lock->extend || !$lock->release || $lock->owner;
        }
        return 1;
    },
    'a broken connection is made anew' => sub {
        my $proxy = TestProxy->new($server);
        my $lock  = MemQueue::Lock->new( 'cut', $proxy->address, { ttl => 0.5, renew => 1 } );
        $lock->acquire;
        $proxy->lose_request( '^cas', times => 2 );
        sleep $LONG;
        return $proxy->heal == 2 && $lock->release;
    },
    'a server that hangs holds up no renewal on another' => sub {
        my $other = TestServer->new;
        my @stuck =
            map { MemQueue::Lock->new( $_, $other->address, { ttl => 3, renew => 1 } ) } 1 .. 10;
        my $lock = fresh( ttl => 3 );
        $_->acquire for @stuck, $lock;
        $other->hang;
        sleep 2 * $LONG;
        $other->stop;
        return $lock->held;
    },
    'a program ends with its own status, and releases' => sub {
        my $program = '$l = MemQueue::Lock->new( "end", shift, { ttl => 0.5, renew => 1 } );'
            . '$l->acquire; select undef, undef, undef, 0.5; exit 7';
        my ( $status, undef, $errors ) =
            run_perl( q{}, '-MMemQueue', '-e', $program, $server->address );
        return $status == 7 && $errors eq q{} && !$server->item('MQ:lock:end');
    },
);
if ( $Config{useithreads} ) {
    $cases{'threads keep their own locks'} = sub {
        my $program = <<'PERL';
            my $address = shift;
            my $hold    = sub {
                my $lock = MemQueue::Lock->new( "thread$_[0]", $address, { ttl => 0.5 } );
                $lock->synchronize( sub { select undef, undef, undef, 3.3; 1 } );
            };
            print map { $_->join } map { scalar threads->create( $hold, $_ ) } 1 .. 2;
PERL
        my ( undef, $output ) =
            run_perl( q{}, '-Mthreads', '-MMemQueue', '-e', $program, $server->address );
        return $output eq '11';
    };
}

my %children = map { $_ => spawn $cases{$_} } keys %cases;
ok reap( $children{$_} ), $_ for sort keys %children;

done_testing;
