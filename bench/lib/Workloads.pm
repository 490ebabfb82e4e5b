package Workloads;

# Each workload takes a peer's name and the site, checks what comes back, and returns seconds per
# message or operation, and the share that was lost.

use 5.014;
use strict;
use warnings;

use File::Temp ();
use List::Util qw(min);
use Peers;
use TestKit qw(name now reap seconds_for spawn);

my $BATCH = 100;

sub _bare {
    my ( $site, $what, $count, @more ) = @_;
    open my $run, q{-|}, 'blib/bare', $site->{memcached}[0] =~ s/.*://rx, $what, $count, @more
        or die "bare: $!\n";
    my $seconds = readline $run;
    close $run or die "the bare calls failed\n";
    return $seconds / $count;
}

sub _check {
    my ( $peer, $got, $sent ) = @_;
    die "$peer returned other messages\n" if join( "\n", @{$got} ) ne join "\n", @{$sent};
    return;
}

# These return how many came back right. Like the bare calls, they keep no message.
my %PASS = (
    singly => sub {
        my ( $queue, $messages ) = @_;
        $queue->send($_) for @{$messages};
        return scalar grep { $queue->recv eq $_ } @{$messages};
    },
    references => sub {
        my ( $queue, $messages ) = @_;
        $queue->send($_) for @{$messages};
        return scalar grep { $queue->recv->{text} eq $_->{text} } @{$messages};
    },
    by_turns => sub {
        my ( $queue, $messages ) = @_;
        return scalar grep { $queue->send($_) && $queue->recv eq $_ } @{$messages};
    },
    in_batches => sub {
        my ( $queue, $messages ) = @_;
        my @starts = map { $_ * $BATCH } 0 .. @{$messages} / $BATCH - 1;
        my ( $next, $correct ) = ( 0, 0 );
        $queue->send_many( @{$messages}[ $_ .. $_ + $BATCH - 1 ] ) for @starts;
        $correct += grep { $_ eq $messages->[ $next++ ] } $queue->recv_many($BATCH) for @starts;
        return $correct;
    },
);

# One process sends the messages and receives them, on connections that are already open.
sub pass_through {
    my ( $way, $all, %options ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my ( $pass, $messages, $batch ) = ( $PASS{$way}, $all, $way eq 'in_batches' ? $BATCH : 1 );
        return _bare( $site, 'queue', scalar @{$all}, length $all->[0], $batch ) if $peer eq 'bare';
        my $queue = Peers::queue( $peer, name(), $site, %options );

        # A peer without batches takes as long per message on fewer of them.
        if ( $batch > 1 && !$queue->can('send_many') ) {
            ( $pass, $messages, $batch ) =
                ( $PASS{singly}, [ @{$all}[ 0 .. min( 999, $#{$all} ) ] ], 1 );
        }
        $pass->( $queue, [ @{$messages}[ 0 .. $batch - 1 ] ] );
        my $correct;
        my $seconds = seconds_for sub { $correct = $pass->( $queue, $messages ) };
        die "$peer returned other messages\n" if $correct != @{$messages};
        return $seconds / @{$messages};
    };
}

# With `$backlog`, the receivers start when the senders are done.
sub crowd {
    my ( $senders, $receivers, $total, $backlog ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my ( $name, $dir, $start ) = ( name(), File::Temp->newdir, now() );
        my $send = sub {
            my $queue = Peers::queue( $peer, $name, $site );
            $queue->send( "$$:$_:" . 'x' x 50 ) for 1 .. $total / $senders;
        };
        my $receive = sub {
            my ( $queue, @got ) = Peers::queue( $peer, $name, $site );
            for ( my $all_sent ; ; ) {    ## no critic (ProhibitCStyleForLoops)
                my $message = $queue->recv // next;
                if    ( $message ne 'empty' ) { push @got, $message }
                elsif ($all_sent)             { return \@got }
                else                          { $all_sent = -d "$dir/sent" }
            }
        };
        my @sending   = map { spawn $send } 1 .. $senders;
        my @receiving = map { spawn $receive } $backlog ? () : 1 .. $receivers;
        reap $_ for @sending;
        mkdir "$dir/sent" or die "mkdir: $!\n";
        @receiving = map { spawn $receive } 1 .. $receivers if $backlog;
        my @got     = map { @{ reap $_ } } @receiving;
        my $seconds = now() - $start;

        my %distinct = map { $_ => 1 } grep { /\A\d+:\d+:x{50}\z/x } @got;
        die "$peer doubled or garbled a message\n" if keys %distinct != @got;
        return ( $seconds / $total, 1 - @got / $total );
    };
}

sub new_and_send {
    my ($count) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my $name = name();
        my $seconds =
            seconds_for sub { Peers::queue( $peer, $name, $site )->send($_) for 1 .. $count };
        my $queue = Peers::queue( $peer, $name, $site );
        _check( $peer, [ map { $queue->recv } 1 .. $count ], [ 1 .. $count ] );
        return $seconds / $count;
    };
}

sub lock_cycles {
    my ( $holders, $count ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        return _bare( $site, 'lock', $count ) if $peer eq 'bare';
        my $name  = name();
        my $cycle = sub {
            my ( $mutex, $nothing ) = ( Peers::mutex( $peer, $name, $site ), sub { } );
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

sub jobs {
    my ($bodies) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my @got;
        my $seconds = seconds_for sub {
            return @got = Peers::through_beanstalkd( $site, @{$bodies} ) if $peer eq 'beanstalkd';
            my $queue = Peers::queue( $peer, name(), $site );
            $queue->send($_) for @{$bodies};
            while ( my $job = $queue->reserve ) {
                push @got, $job->body if $job->done;
            }
        };
        _check( $peer, \@got, $bodies );
        return $seconds / @{$bodies};
    };
}

# What `perl` is given to load each peer, and to use the original in a pipe.
my %LOAD = (
    MemQueue => '-Iblib/lib -Iblib/arch -MMemQueue',
    original => "-I\Q$ENV{MEMQUEUE_ORIGINAL}\E -MMemQueue",
    Redis    => '-MRedis::Fast',
);
$LOAD{Fast} = "$LOAD{original} -MCache::Memcached::Fast";

sub perl_output {
    my ( $peer, $arguments ) = @_;
    return _shell("$^X $LOAD{$peer} $arguments");
}

sub _shell {
    my ($command) = @_;
    open my $run, q{-|}, $command or die "$command: $!\n";
    my $output = join q{}, readline $run;
    close $run or die "$command failed\n";
    return $output;
}

sub loading {
    return sub {
        my ($peer) = @_;
        return seconds_for( sub { perl_output( $peer, '-e 1' ) for 1 .. 3 } ) / 3;
    };
}

sub piping {
    my ($lines) = @_;
    return sub {
        my ( $peer, $site )   = @_;
        my ( $name, $server ) = ( name(), $site->{memcached}[0] );
        my $open = qq{BEGIN { \$q = MemQueue->new( "$name", ["$server"] ) }};
        my ( $send, $recv ) =
            $peer eq 'MemQueue'
            ? map { "bin/memqueue --servers $server $_ $name" } qw(send recv)
            : (
            "-lne '$open \$q->send(\$_)'",
            qq{-le '$open print while ( \$_ = \$q->recv ) ne "empty"'}
            );
        my $output;
        my $seconds = seconds_for sub {
            $output = _shell("seq $lines | $^X $LOAD{$peer} $send && $^X $LOAD{$peer} $recv");
        };
        _check( $peer, [ split /\n/x, $output ], [ 1 .. $lines ] );
        return $seconds / $lines;
    };
}

1;
