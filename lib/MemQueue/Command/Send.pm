package MemQueue::Command::Send;

use 5.014;
use strict;
use warnings;

use MemQueue::Command::Common qw(cause given_options queue);
use MemQueue::Command::Input;

our $VERSION = '1.10';

sub send {
    my ( $options, $name, @messages ) = @_;
    my $self = {
        queue => queue( $name, $options, given_options( $options, 'packed' ) ),
        delay => 0 + ( $options->{delay} // 0 ),
        unit  => @messages || $options->{null} ? 'message' : 'line',
        sent  => 0,
    };
    if (@messages) {
        _send_batch( $self, \@messages );
        return 0;
    }
    my $input = MemQueue::Command::Input->new( $options->{null} );
    while ( my $batch = eval { $input->next_batch } ) {
        _send_batch( $self, $batch );
    }
    _fail( $self, $@, 'not sent', $self->{sent} + 1 ) if $@;
    return 0;
}

sub _send_batch {
    my ( $self, $messages ) = @_;
    my $queue = $self->{queue};
    if ( $self->{delay} ) {
        for my $message ( @{$messages} ) {
            eval { $queue->send( $message, delay => $self->{delay} ); 1 }
                or _fail_to_store( $self, $@, $self->{sent} + 1 );
            $self->{sent}++;
        }
        return;
    }
    eval { $queue->send_many( @{$messages} ); 1 }
        or _fail_to_store( $self, $@, _unsent_numbers( $self, $messages ) );
    $self->{sent} += @{$messages};
    return;
}

# What is unsent is the end of the batch, except that a filling server may take some messages after
# it has refused one. Returns the numbers of such earlier ones, and then where that end begins.
sub _unsent_numbers {
    my ( $self, $messages ) = @_;
    my @unsent = $self->{queue}->unsent;
    my @numbers;
    for my $index ( reverse 0 .. $#{$messages} ) {
        next if !@unsent || $messages->[$index] ne $unsent[-1];
        pop @unsent;
        unshift @numbers, $self->{sent} + $index + 1;
    }
    my $end = $self->{sent} + @{$messages} + 1;
    $end = pop @numbers while @numbers && $numbers[-1] == $end - 1;
    return ( @numbers, $end );
}

sub _fail_to_store {
    my ( $self, $error, @numbers ) = @_;
    my $verdict = $self->{queue}->_was_refused ? 'not sent' : 'not known to be sent';
    return _fail( $self, $error, $verdict, @numbers );
}

sub _fail {
    my ( $self, $error, $verdict, @numbers ) = @_;
    my $cause = cause($error);
    my $count = $numbers[-1] - @numbers;
    my $which = join q{, }, map { "$self->{unit} $_" } @numbers;
    die "$cause; $count sent; $verdict: $which and all after it\n";
}

1;

__END__

=head1 NAME

MemQueue::Command::Send - memqueue send

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 send

    my $status = send( $options, $name, @messages );

=cut
