package MemQueue::Command;

use 5.014;
use strict;
use warnings;

use Getopt::Long ();
use MemQueue;

our $VERSION = '1.00';

my $FAILURE = 2;

# Each command: its own options, whether it takes more than a name, and what runs it.
my %COMMAND = (
    send   => { more    => 1,              run  => \&_send },
    recv   => { options => [qw(max wait)], run  => \&_recv },
    lock   => { options => [qw(ttl wait)], more => 1, run => \&_lock },
    stats  => { options => ['json'],       run  => \&_stats },
    length => { run     => \&_length },
    clear  => { run     => \&_clear },
);

sub main {
    my (@arguments) = @_;
    local $SIG{__WARN__} = \&_complain;
    my $status = eval { _dispatch(@arguments) };
    return $status if defined $status;
    _complain($@);
    return $FAILURE;
}

sub cause {
    my ($error) = @_;
    my $place = qr/[ ]at[ ](?!.*[ ]at[ ]).*[ ]line[ ]\d+.*[.]\n\z/x;
    return "$error" =~ s/\AMemQueue:[ ]|$place|\s+\z//grx;
}

sub signals_to_catch {
    return grep { ( $SIG{$_} // q{} ) ne 'IGNORE' } qw(ALRM HUP INT QUIT TERM USR1 USR2);
}

sub _complain {
    my ($error) = @_;
    print {*STDERR} 'memqueue: ', cause($error) =~ s/\s*\n\s*/ /grx, "\n";
    return;
}

sub _misuse {
    my ($problem) = @_;
    die lcfirst( cause($problem) ) . "; see memqueue --help\n";
}

sub _dispatch {
    my (@arguments) = @_;
    my %options;
    {
        local $SIG{__WARN__} = \&_misuse;
        Getopt::Long::Configure(qw(permute no_getopt_compat));
        Getopt::Long::GetOptionsFromArray( \@arguments, \%options,
            qw(servers=s namespace=s max=s wait=s ttl=s json help|h version) );
    }
    return _print("memqueue $VERSION\n") if $options{version};
    return _help()                       if $options{help};

    my ( $verb, $name, @rest ) = @arguments;
    my $command = $COMMAND{ $verb // _misuse('no command given') }
        // _misuse("unknown command '$verb'");
    my %allowed = map { $_ => 1 } qw(servers namespace), @{ $command->{options} // [] };
    _misuse("$verb has no option --$_") for grep { !$allowed{$_} } sort keys %options;
    _misuse("$verb needs a name")                if !defined $name;
    _misuse("$verb takes one name, and no more") if @rest && !$command->{more};
    return $command->{run}->( $name, \%options, @rest );
}

sub _help {
    require Pod::Usage;
    Pod::Usage::pod2usage(
        -verbose  => 99,
        -sections => 'SYNOPSIS|COMMANDS|OPTIONS|EXIT STATUS',
        -exitval  => 'NOEXIT',
        -output   => \*STDOUT,
    );
    return 0;
}

sub _print {
    my (@text) = @_;
    print {*STDOUT} @text and close STDOUT or die "cannot write: $!\n";
    return 0;
}

sub _connection {
    my ( $options, %more ) = @_;
    return ( $options->{servers} // (), { namespace => $options->{namespace}, %more } );
}

sub _queue {
    my ( $name, $options ) = @_;
    return MemQueue->new( $name, _connection( $options, utf8 => 0 ) );
}

sub _send {
    my ( $name, $options, @messages ) = @_;
    require MemQueue::Command::Send;
    return MemQueue::Command::Send::run( _queue( $name, $options ), @messages );
}

sub _recv {
    my ( $name, $options ) = @_;
    _misuse('--max must be a whole number above 0')
        if ( $options->{max} // 1 ) !~ /\A0*[1-9]\d*\z/ax;
    require MemQueue::Command::Recv;
    return MemQueue::Command::Recv::run( _queue( $name, $options ), @{$options}{qw(max wait)} );
}

sub _lock {
    my ( $name, $options, @command ) = @_;
    _misuse('lock needs a command to run') if !@command;
    my $ttl  = $options->{ttl} // 30;
    my $lock = MemQueue::Lock->new( $name, _connection( $options, ttl => $ttl ) );
    require MemQueue::Command::Lock;
    if ( !$lock->acquire( defined $options->{wait} ? ( wait => $options->{wait} ) : () ) ) {
        my $owner = $lock->owner;
        _complain( "lock '$name' is busy"
                . ( $owner ? ": pid $owner->{pid} on $owner->{host} has it" : q{} ) );
        return 1;
    }
    return MemQueue::Command::Lock::run( $lock, $ttl, @command );
}

sub _length {
    my ( $name, $options ) = @_;
    my $queue = _queue( $name, $options );
    local $SIG{__WARN__} = sub { _complain(@_) if !defined $queue->error };
    my $length = $queue->length;
    die $queue->error . "\n" if $length < 0;
    return _print("$length\n");
}

sub _clear {
    my ( $name, $options ) = @_;
    return _print( _queue( $name, $options )->clear, "\n" );
}

sub _stats {
    my ( $name, $options ) = @_;
    my $stats = _queue( $name, $options )->stats;
    if ( $options->{json} ) {
        require JSON::PP;
        return _print( JSON::PP->new->canonical->encode($stats), "\n" );
    }
    return _print( map { sprintf "%-8s %d\n", $_, $stats->{$_} }
            qw(length reserved failed skipped) );
}

1;

__END__

=head1 NAME

MemQueue::Command - The command line of memqueue

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 cause

An error's text, without the place in the program.

=head2 main

Runs a command line, and returns the exit status.

=head2 signals_to_catch

Those that users send to end a program, less any that it was started to ignore.

=cut
