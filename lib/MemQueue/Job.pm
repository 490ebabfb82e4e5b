package MemQueue::Job;

use 5.014;
use strict;
use warnings;

our $VERSION = '1.00';

sub attempts {
    my ($self) = @_;
    return $self->{attempts};
}

sub body {
    my ($self) = @_;
    return $self->{body};
}

1;

__END__

=head1 NAME

MemQueue::Job - A message that is handed out again unless it is done

=cut
