package MemQueue::Command::Operate;

use 5.014;
use strict;
use warnings;

use MemQueue::Command::Common qw(answer complain queue);
use MemQueue::Command::Format;

our $VERSION = '1.10';

my $ALL    = 2**53;
my %ESCAPE = ( "\t" => '\t', "\n" => '\n', "\r" => '\r', q{\\} => q{\\\\} );

sub clear {
    my ( $options, $name ) = @_;
    return _lines( queue( $name, $options )->clear );
}

sub delete {
    my ( $options, $name ) = @_;
    queue( $name, $options )->delete_queue;
    return 0;
}

sub failures {
    my ( $options, $name ) = @_;
    my @failures = _readonly( $name, $options )->failures( $options->{max} // () );
    return _lines( map { $options->{json} ? _failure_as_json($_) : _failure_as_text($_) }
            @failures );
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

sub move {
    my ( $options, $name ) = @_;
    my $source = queue( $name, $options );
    my $target = queue( $name, $options, servers => $options->{to} );
    return _lines( $source->move_to( $target, $options->{max} // () ) );
}

sub peek {
    my ( $options, $name ) = @_;
    my @messages = _readonly( $name, $options )->peek( $options->{max} // $ALL ) or return 1;
    return answer( MemQueue::Command::Format::lines( \@messages, $options->{null} ) );
}

sub retry {
    my ( $options, $name ) = @_;
    my $queue = queue( $name, $options );
    return _lines( $queue->retry_failed( $options->{max} // () ) );
}

sub stats {
    my ( $options, $name ) = @_;
    my $stats = _readonly( $name, $options )->stats;
    return _lines( MemQueue::Command::Format::json($stats) ) if $options->{json};
    return _lines( map { sprintf '%-8s %d', $_, $stats->{$_} }
            qw(length reserved delayed failed skipped) );
}

sub _readonly {
    my ( $name, $options ) = @_;
    return queue( $name, $options, readonly => 1 );
}

sub _lines {
    my (@lines) = @_;
    return answer( map { "$_\n" } @lines );
}

sub _failure_as_json {
    my ($failure) = @_;
    my %data = map { $_ => MemQueue::Command::Format::data( $failure->{$_} ) } qw(body error);
    return MemQueue::Command::Format::json( { %{$failure}, %data, id => 0 + $failure->{id} } );
}

sub _failure_as_text {
    my ($failure) = @_;
    my $error = $failure->{error};
    utf8::encode($error) if utf8::is_utf8($error);
    my @fields = (
        $failure->{time} ? _utc( $failure->{time} ) : q{-},
        @{$failure}{qw(id attempts)},
        $error, MemQueue::Command::Format::bytes( $failure->{body} )
    );
    return join "\t", map { _escaped($_) } @fields;
}

sub _utc {
    my ($time) = @_;
    my ( $seconds, $minutes, $hours, $day, $month, $year ) = gmtime $time;
    return sprintf '%04d-%02d-%02dT%02d:%02d:%02dZ', 1900 + $year, 1 + $month, $day, $hours,
        $minutes, $seconds;
}

sub _escaped {
    my ($text) = @_;
    return $text =~ s{([\0-\x1f\x7f\\])}{ $ESCAPE{$1} // sprintf '\x%02x', ord $1 }gerx;
}

1;

__END__

=head1 NAME

MemQueue::Command::Operate - The commands of memqueue that are one call of the library

=head1 DESCRIPTION

Internal to L<memqueue>, which describes the commands. Each function takes the options and the
queue's name, and returns the exit status.

=head2 clear, delete, failures, length, move, peek, retry, stats

=cut
