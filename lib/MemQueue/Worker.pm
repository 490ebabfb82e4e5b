package MemQueue::Worker;

use 5.014;
use strict;
use warnings;

use MemQueue::Report;
use MemQueue::Settings;
use Time::HiRes qw(CLOCK_MONOTONIC clock_gettime sleep);

our $VERSION = '1.00';

my $POLL            = 0.1;    # also how soon an idle worker notices a signal
my $LONGEST_DELAY   = 3600;
my $REPORT_PATIENCE = 10;     # seconds of an outage for which a job's outcome is kept

sub run {
    my ( $queue, $code, @pairs ) = @_;
    MemQueue::Settings::require_code( work => $code );
    my %options = MemQueue::Settings::named( [qw(max_idle retry_delay ttl)], @pairs );
    my $self    = {
        queue       => $queue,
        code        => $code,
        retry_delay => MemQueue::Settings::seconds( retry_delay => $options{retry_delay} // 1 ),
    };
    my @ttl = defined $options{ttl} ? ( ttl => $options{ttl} ) : ();
    my $max_idle =
        defined $options{max_idle}
        ? MemQueue::Settings::seconds( max_idle => $options{max_idle} )
        : 9**9**9;

    local $@ = undef;
    local @SIG{qw(INT TERM)} = ( sub { $self->{stopping} = 1 } ) x 2;
    my ( $jobs, $idle_since ) = ( 0, _now() );
    while ( !$self->{stopping} ) {
        my $patience = $idle_since + $max_idle - _now();
        my $wait     = $patience > $POLL ? $POLL : $patience > 0 ? $patience : 0;
        my ($job)    = _try( $self, sub { $queue->reserve( wait => $wait, @ttl ) } );
        if ($job) {
            _perform( $self, $job );
            ( $jobs, $idle_since ) = ( $jobs + 1, _now() );
        }
        elsif ( $wait == 0 ) {
            last;
        }
    }
    return $jobs;
}

sub _now {
    return clock_gettime(CLOCK_MONOTONIC);
}

# The call's result; or the empty list, after a pause, if the server is out of reach.
sub _try {
    my ( $self, $call ) = @_;
    my $result;
    if ( eval { $result = $call->(); 1 } ) {
        $self->{in_outage} = 0;
        return $result;
    }
    my ( $error, $cause ) = ( $@, MemQueue::error( $self->{queue} ) );
    if ( !MemQueue::_may_recover( $self->{queue} ) || index( $error, $cause ) != 0 ) {
        die $error;    ## no critic (RequireCarping)
    }
    MemQueue::Report::caution("$cause; trying again") if !$self->{in_outage}++;
    sleep $POLL;
    return;
}

sub _perform {
    my ( $self, $job ) = @_;
    my $report = sub { $job->done };
    if ( !eval { $self->{code}->($job); 1 } ) {
        my $reason = "$@" =~ s/\s+\z//rx;
        my $delay  = $self->{retry_delay} && $self->{retry_delay} * 2**( $job->attempts - 1 );
        $report = sub { $job->retry( after => $delay < $LONGEST_DELAY ? $delay : $LONGEST_DELAY ) };
        MemQueue::Report::caution( 'attempt ' . $job->attempts . " of a job died: $reason" );
    }
    return if $job->_is_finished;

    # A full server is not waited for: it takes other jobs to make room, and the lease runs out.
    my $deadline = _now() + $REPORT_PATIENCE;
    my @accepted = _try( $self, $report );
    while ( !@accepted && !$self->{stopping} && _now() < $deadline ) {
        last if MemQueue::error( $self->{queue} ) =~ /\Arefused/x;
        @accepted = _try( $self, $report );
    }
    if ( @accepted && !$accepted[0] ) {
        MemQueue::Report::caution('a job outlasted its lease, and may have run twice');
    }
    return;
}

1;

__END__

=head1 NAME

MemQueue::Worker - The loop behind MemQueue's work method

=head1 DESCRIPTION

Internal to L<MemQueue>.

=head2 run

    run( $queue, $code, %options );

See L<MemQueue/work>.

=cut
