package LockWork;

# Workloads of locks and cells. QueueWork says what a workload is.

use 5.014;
use strict;
use warnings;

use Exporter qw(import);
use Peers    qw(bare);
use TestKit  qw(name reap seconds_for spawn);

our @EXPORT_OK = qw(counting lock_cycles);

sub lock_cycles {
    my ( $holders, $count ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        return bare( $site, 'lock', $count ) if $peer eq 'bare';
        my $name  = name();
        my $cycle = sub {
            my ( $mutex, $nothing ) = ( Peers::mutex( $peer, $name, $site ), sub { } );
            $mutex->($nothing);
            return seconds_for sub { $mutex->($nothing) for 1 .. $count / $holders };
        };
        return $cycle->() / $count if $holders == 1;
        return seconds_for(
            sub {
                reap $_ for map { spawn $cycle } 1 .. $holders;
            }
        ) / $count;
    };
}

sub counting {
    my ( $daemons, $count ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my $key = name();
        Peers::client( $peer, $site )->set( $key, 0 );
        my $daemon = sub {
            if ( $peer eq 'MemQueue' ) {
                my $cell = MemQueue::Cell->new( $key, $site->{memcached} );
                $cell->update( sub { $_[0] + 1 } ) for 1 .. $count / $daemons;
                return;
            }
            my ( $mutex, $client ) =
                ( Peers::mutex( $peer, "$key-lock", $site ), Peers::client( $peer, $site ) );
            $mutex->( sub { $client->set( $key, $client->get($key) + 1 ) } )
                for 1 .. $count / $daemons;
        };
        my $seconds = seconds_for sub {
            reap $_ for map { spawn $daemon } 1 .. $daemons;
        };
        return ( $seconds / $count, 1 - Peers::client( $peer, $site )->get($key) / $count );
    };
}

1;
