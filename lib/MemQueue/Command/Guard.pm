package MemQueue::Command::Guard;

use 5.014;
use strict;
use warnings;

use List::Util                qw(max min);
use MemQueue::Command::Common qw(now signals_to_catch);
use POSIX                     ();
use Time::HiRes               qw(sleep);

our $VERSION = '1.10';

my $TICK   = 0.02;      # between looks at a group that has been told to end
my $NEVER  = 9**9**9;
my $AN_AGE = 86_400;    # select takes no infinite timeout

# An order is a process group (0 for none) and the time at which to kill it. It is small enough for
# a pipe to pass it in one piece.
my $ORDER      = 'j F';
my $ORDER_SIZE = length pack $ORDER, 0, 0;

sub new {
    my ( $class, $notice ) = @_;
    my $self = bless { notice => $notice }, $class;
    $self->_start;
    return $self;
}

sub watch {
    my ( $self, $group_id, $deadline ) = @_;
    my $order = pack $ORDER, $group_id, $deadline // $NEVER;
    local $SIG{PIPE} = 'IGNORE';
    return if syswrite $self->{orders}, $order;

    # Someone has killed the guard.
    $self->_start;
    syswrite $self->{orders}, $order;
    return;
}

sub DESTROY {
    my ($self) = @_;
    local ( $?, $! ) = ( 0, 0 );
    waitpid $self->{pid}, 0 if $self->{pid} && close $self->{orders};
    return;
}

# The guard has a group and a name of its own, so that a kill aimed at ours does not hit it too.
sub _start {
    my ($self) = @_;
    pipe my $orders, my $writer or die "cannot make a pipe: $!\n";
    binmode $_ for $orders, $writer;
    $self->{orders} = $writer;
    $self->{pid}    = fork // die "cannot fork: $!\n";
    setpgrp $self->{pid}, $self->{pid};
    return if $self->{pid};

    local $0 = 'command guard';
    my @ignored = signals_to_catch(qw(PIPE TSTP));
    local @SIG{@ignored} = ('IGNORE') x @ignored;
    POSIX::close($_) for grep { $_ != fileno $orders } fileno $writer, 0 .. 2;
    return POSIX::_exit( eval { _serve( $orders, $self->{notice} ); 0 } // 1 );
}

sub _serve {
    my ( $orders,   $notice )   = @_;
    my ( $group_id, $deadline ) = ( 0, $NEVER );
    while (1) {
        vec( my $readable = q{}, fileno $orders, 1 ) = 1;
        my $patience = max( 0, min( $AN_AGE, $deadline - now() ) );
        if ( select( $readable, undef, undef, $patience ) > 0 ) {
            sysread $orders, my $order, $ORDER_SIZE or last;
            ( $group_id, $deadline ) = unpack $ORDER, $order;
        }
        elsif ( now() >= $deadline ) {
            kill 'KILL', -$group_id;
            ( $group_id, $deadline ) = ( 0, $NEVER );
        }
    }
    _end_orphans( $group_id, min( $deadline, now() + $notice ) ) if $group_id;
    return;
}

sub _end_orphans {
    my ( $group_id, $deadline ) = @_;
    kill $_, -$group_id for qw(TERM CONT);
    while ( kill 0, -$group_id ) {
        return kill 'KILL', -$group_id if now() + $TICK >= $deadline;
        sleep $TICK;
    }
    return;
}

1;

__END__

=head1 NAME

MemQueue::Command::Guard - A process that ends a command when memqueue cannot

=head1 DESCRIPTION

Internal to L<memqueue>. The guard reads orders from a pipe. The end of that pipe tells it that
memqueue is gone, however that came about. A deadline that passes tells it that memqueue is stopped
or stuck.

=head2 new

    my $guard = MemQueue::Command::Guard->new($notice);

Starts the process, which lives as long as the object. A group that is left behind gets TERM, and
KILL C<$notice> seconds later or at its deadline, whichever is first.

=head2 watch

    $guard->watch( $group_id, $deadline );

Replaces the last order. The deadline is a time by C<now>, or undef. The group 0 is
none.

=cut
