package MemQueue::Command::Operate;

use 5.014;
use strict;
use warnings;

use MemQueue::Command::Common qw(answer complain queue);
use MemQueue::Command::Format;

our $VERSION = '1.00';

my $ALL = 2**53;

sub clear {
    my ( $options, $name ) = @_;
    return _lines( queue( $name, $options )->clear );
}

sub length {
    my ( $options, $name ) = @_;
    my $queue = _readonly( $name, $options );

    # In an outage `length` only warns; here that is the error, and must be said once.
    local $SIG{__WARN__} = sub { complain(@_) if !$queue->error };
    my $length = $queue->length;
    die $queue->error . "\n" if $length < 0;
    return _lines($length);
}

sub peek {
    my ( $options, $name ) = @_;
    my @messages = _readonly( $name, $options )->peek( $options->{max} // $ALL ) or return 1;
    return answer( MemQueue::Command::Format::lines( \@messages, $options->{null} ) );
}

sub stats {
    my ( $options, $name ) = @_;
    my $stats = _readonly( $name, $options )->stats;
    return _lines( MemQueue::Command::Format::json($stats) ) if $options->{json};
    return _lines( map { sprintf '%-8s %d', $_, $stats->{$_} // 0 }
            qw(length reserved failed skipped) );
}

sub _readonly {
    my ( $name, $options ) = @_;
    return queue( $name, $options, readonly => 1 );
}

sub _lines {
    my (@lines) = @_;
    return answer( map { "$_\n" } @lines );
}

1;

__END__

=head1 NAME

MemQueue::Command::Operate - The commands of memqueue that are one call of the library

=head1 DESCRIPTION

Internal to L<memqueue>, which describes the commands. Each function takes the options and the
queue's name, and returns the exit status.

=head2 clear, length, peek, stats

=cut
