package MemQueue::Command::Lock;

use 5.014;
use strict;
use warnings;

use List::Util qw(max min);
use MemQueue::Command::Child;
use MemQueue::Command::Common qw(cause end_by given_options now settings signals_to_catch);
use POSIX                     qw(SIGINT SIGKILL);

our $VERSION = '1.10';

my $DEFAULT_TTL     = 30;
my $SHORTEST_TTL    = 1;      # the server counts whole seconds, so less would only be more fragile
my $LONGEST_RENEWAL = 1;      # also how soon a loss is noticed
my $RETRY_PAUSE     = 0.05;
my $BUSY            = 1;

sub lock {
    my ( $options, $name, @command ) = @_;
    my $ttl   = max( $options->{ttl} // $DEFAULT_TTL, $SHORTEST_TTL );
    my %limit = given_options( $options, 'limit' );

    # The lock is won for a moment only, and then extended. So if we die while a stalled server has
    # our request, what it grants later runs out soon.
    my $settings = settings( $options, ttl => $SHORTEST_TTL, %limit );
    my $lock     = MemQueue::Lock->new( $name, $settings );
    my $self     = { lock => $lock, name => $name, ttl => $ttl, hold_until => 0 };

    # A signal that comes just as the lock is won must not leave it held by nobody.
    my @caught = signals_to_catch('PIPE');
    local @SIG{@caught} = ( sub { _give_up( $self, $_[0] ) } ) x @caught;

    # Under --hold, a host that waited for its turn would run the job a second time.
    my $wait = $options->{wait} // ( $options->{hold} ? 0 : undef );
    return _busy( $lock, $name, $options )
        if !$lock->acquire( defined $wait ? ( wait => $wait ) : () );

    $self->{hold_until} = now() + ( $options->{hold} // 0 );
    $self->{child}      = MemQueue::Command::Child->new( \@command, $ttl );
    _renew($self) or die "lock '$name' was lost before the command could start\n";
    my $status = $self->{child}->run(
        deadline    => _deadline($self),
        meanwhile   => sub { _keep($self) },
        relay       => \@caught,
        whole_group => 1,
    );
    my $guard_killed_it = $status == SIGKILL && now() >= _deadline($self);
    my $was_ours        = _let_go($self);
    _stopped( $self, 'the lock could not be renewed in time' )     if $guard_killed_it;
    die "the lock was lost while the command ran (lock '$name')\n" if !$was_ours;

    # A shell ends its script on ^C only if what it ran has died of that.
    end_by('INT') if ( $status & 127 ) == SIGINT && $self->{child}->was_sent('INT');
    return $status & 127 ? 128 + ( $status & 127 ) : $status >> 8;
}

sub _give_up {
    my ( $self, $signal ) = @_;
    _let_go($self);
    return end_by($signal);
}

sub _busy {
    my ( $lock, $name, $options ) = @_;
    my $status = $options->{'busy-status'} // $BUSY;
    return 0 if $status == 0;
    my $owner = $lock->owner;
    warn "lock '$name' is busy"
        . ( $owner ? ": pid $owner->{pid} on $owner->{host} has it" : q{} ) . "\n";
    return $status;
}

# Until then, nobody else can have been given the lock.
sub _deadline {
    my ($self) = @_;
    return $self->{renewed_at} + $self->{ttl};
}

# Each renewal covers the rest of --hold, which so outlasts a crash too.
sub _renew {
    my ($self) = @_;
    my $now = now();
    $self->{lock}->extend( max( $self->{ttl}, $self->{hold_until} - $now ) ) or return 0;
    $self->{renewed_at} = $now;
    return 1;
}

# Renews the lock if that is due, and returns the seconds until it is. Dies to stop the command.
sub _keep {
    my ($self) = @_;
    my $child  = $self->{child};
    my $due    = $self->{renewed_at} + min( $self->{ttl} / 3, $LONGEST_RENEWAL );
    my $pause  = $due - now();
    return $pause if $pause > 0;

    my $deadline = _deadline($self);
    my $is_ours  = eval { _renew($self) };
    my $cause    = defined $is_ours ? undef : cause($@);
    my $left     = $deadline - now();
    if ( !$is_ours && !defined $cause ) {
        $child->allow_until(undef) if $left > 0;
        _stopped( $self, 'the lock was lost' );
    }
    if ( $left <= ( $is_ours ? 0 : $child->notice ) ) {
        $child->stop($left);
        _stopped( $self, 'the lock could not be renewed' . ( $is_ours ? ' in time' : ": $cause" ) );
    }
    return $RETRY_PAUSE if !$is_ours;
    $child->allow_until( _deadline($self) );
    return 0;
}

sub _stopped {
    my ( $self, $reason ) = @_;
    die "$reason; the command was stopped (lock '$self->{name}')\n";
}

# Releases the lock, or leaves it for the rest of --hold. False if it was lost. If the server is out
# of reach, the lock runs out by itself.
sub _let_go {
    my ($self) = @_;
    my ( $lock, $hold ) = ( $self->{lock}, $self->{hold_until} - now() );
    my $was_ours = eval { $hold > 0 ? $lock->extend($hold) : $lock->release } // 1;
    $lock->detach;
    return $was_ours;
}

1;

__END__

=head1 NAME

MemQueue::Command::Lock - memqueue lock

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 lock

    my $status = lock( $options, $name, @command );

=cut
