package TestKit;

use 5.014;
use strict;
use warnings;

use Carp       qw(croak);
use Exporter   qw(import);
use File::Temp ();
use POSIX      ();
use Storable   ();
use Test::More ();
use TestServer;
use Time::HiRes qw(CLOCK_MONOTONIC clock_gettime sleep);

our @EXPORT_OK = qw(
    death_of drain errors_of eventually memcached_or_skip name now reap run_perl seconds_for side_by_side
    spawn take_ticket warnings_of
);

sub memcached_or_skip {
    my (@arguments) = @_;
    Test::More::plan( skip_all => 'memcached is not installed' )
        if !TestServer::find_program('memcached');
    return TestServer->new(@arguments);
}

# A name that this test has not used yet.
sub name {
    state $count = 0;
    return 'q' . ++$count . 'x';
}

sub now {
    return clock_gettime(CLOCK_MONOTONIC);
}

sub seconds_for {
    my ($code) = @_;
    my $start = now();
    $code->();
    return now() - $start;
}

# The code's result once it is true; or false, after `$seconds`.
sub eventually {
    my ( $code, $seconds ) = @_;
    my $deadline = now() + ( $seconds // 10 );
    my $result   = $code->();
    while ( !$result && now() < $deadline ) {
        sleep 0.01;
        $result = $code->();
    }
    return $result;
}

# What the code, called in void context, dies with.
sub death_of {
    my ($code) = @_;
    return eval { $code->(); 1 } ? 'it did not die' : $@;
}

sub warnings_of {
    my ($code) = @_;
    my @warnings;
    local $SIG{__WARN__} = sub { push @warnings, @_ };
    $code->();
    return @warnings;
}

# What the code prints on standard error, as an object does when it ends.
sub errors_of {
    my ($code) = @_;
    my $file = File::Temp->new;
    open my $saved, '>&', \*STDERR or croak "dup: $!";
    open STDERR,    '>',  "$file"  or croak "$file: $!";
    $code->();
    open STDERR, '>&', $saved or croak "dup: $!";
    close $saved or croak "close: $!";
    return join q{}, readline $file;
}

sub drain {
    my ($queue) = @_;
    my @messages;
    while ( defined( my $message = $queue->recv_wait(0) ) ) {
        push @messages, $message;
    }
    return \@messages;
}

# Does what a sender does first, and returns the key that it would store to.
sub take_ticket {
    my ( $server, $queue, $count ) = @_;
    return $queue->{name} . $server->ask( "incr $queue->{head} " . ( $count // 1 ) );
}

# Runs the code in a child. `reap` waits for it, and returns its result or dies its death.
sub spawn {
    my ($code) = @_;
    open my $file, '+>:raw', undef or croak "open: $!";    ## no critic (RequireBriefOpen)
    my $pid = fork // croak "fork: $!";
    return { pid => $pid, file => $file } if $pid;
    srand $$;
    my $outcome = eval { +{ result => scalar $code->() } } // { error => "$@" };
    Storable::nstore_fd( $outcome, $file );
    return POSIX::_exit( close($file) ? 0 : 1 );
}

sub reap {
    my ( $child, $signal ) = @_;
    kill $signal, $child->{pid} if $signal;
    waitpid $child->{pid}, 0;
    return                               if ( $signal // q{} ) eq 'KILL';
    croak "a child ended with status $?" if $?;
    seek $child->{file}, 0, 0 or croak "seek: $!";
    my $outcome = Storable::fd_retrieve( $child->{file} );
    croak "a child died: $outcome->{error}" if defined $outcome->{error};
    return $outcome->{result};
}

# Takes pairs of a title and a sub, and runs the subs in children, at most `$width` at a time.
# Returns [title, result] for each, in order.
sub side_by_side {
    my ( $width, @cases ) = @_;
    my ( @running, @results );
    while ( @cases || @running ) {
        if ( @cases && @running < $width ) {
            my ( $title, $code ) = splice @cases, 0, 2;
            push @running, [ $title, spawn $code ];
            next;
        }
        my ( $title, $child ) = @{ shift @running };
        push @results, [ $title, reap $child ];
    }
    return @results;
}

# Runs this Perl on `@arguments`. Returns its exit status (or 128 + signal), output and errors.
sub run_perl {
    my ( $input, @arguments ) = @_;
    my @files = map { File::Temp->new } 1 .. 3;
    print { $files[0] } $input;
    $files[0]->flush;
    my $pid = fork // croak "fork: $!";
    if ( !$pid ) {
        open STDIN,  '<', "$files[0]" or POSIX::_exit(1);
        open STDOUT, '>', "$files[1]" or POSIX::_exit(1);
        open STDERR, '>', "$files[2]" or POSIX::_exit(1);
        exec $^X, ( map { "-I$_" } grep { !ref } @INC ), @arguments or POSIX::_exit(1);
    }
    waitpid $pid, 0;
    my $status = $? & 127 ? 128 + ( $? & 127 ) : $? >> 8;
    local $/ = undef;
    return ( $status, map { readline($_) // q{} } @files[ 1, 2 ] );
}

1;
