package MemQueue::Command;

use 5.014;
use strict;
use warnings;

use MemQueue::Command::Common qw(answer complain);
use MemQueue::Command::Line;

our $VERSION = '1.10';

my $FAILURE = 2;

# Each command is a function of the same name, in a module that is loaded only for it.
my %MODULE_OF = (
    lock => 'Lock',
    recv => 'Recv',
    send => 'Send',
    work => 'Work',
    map { $_ => 'Operate' } qw(clear delete failures length move peek retry stats),
);

sub main {
    my (@arguments) = @_;
    local $SIG{__WARN__} = \&complain;
    my $status = eval {
        _undo_perls_start( \@arguments );
        _run( MemQueue::Command::Line::parse(@arguments) );
    };
    return $status if defined $status;
    complain($@);
    return $FAILURE;
}

# Under PERL_UNICODE, Perl decodes the arguments. And if standard input is closed, the program's own
# file takes its place, so that the manual would be read as input.
sub _undo_perls_start {
    my ($arguments) = @_;
    utf8::encode($_) for grep { utf8::is_utf8($_) } @{$arguments};
    return if ( fileno(*main::DATA) // -1 ) != 0;
    open STDIN, '<', '/dev/null' or die "cannot open /dev/null: $!\n";
    return;
}

sub _run {
    my ( $verb, $options, @operands ) = @_;
    return answer("memqueue $VERSION\n") if $options->{version};
    return answer( _help($verb) )        if $options->{help};
    require "MemQueue/Command/$MODULE_OF{$verb}.pm";    ## no critic (RequireBarewordIncludes)
    return "MemQueue::Command::$MODULE_OF{$verb}"->can($verb)->( $options, @operands );
}

sub _help {
    my ($verb) = @_;
    return _manual( 'SYNOPSIS', 'OPTIONS', 'EXIT STATUS' ) if !defined $verb;
    my ($form)   = _manual('SYNOPSIS') =~ /^([ ]+memqueue[ ]$verb[ ].*\n(?:[ ]+\[.*\n)*)/mx;
    my ($indent) = $form               =~ /\A([ ]+)/x;
    return $form =~ s/^\Q$indent\E//gmrx, "\n",
        _manual("COMMANDS/$verb") =~ s/\A.*\n|\n\K\n+\z//grx;
}

# These sections of the running program's POD, as plain text.
sub _manual {
    my (@sections) = @_;
    require Pod::Usage;
    open my $output, '>', \my $text or die "cannot format the manual: $!\n";
    Pod::Usage::pod2usage(
        -verbose  => 99,
        -sections => \@sections,
        -exitval  => 'NOEXIT',
        -output   => $output,
    );
    close $output or die "cannot format the manual: $!\n";
    return $text;
}

1;

__END__

=head1 NAME

MemQueue::Command - The memqueue program

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 main

    exit main(@ARGV);

Runs a command line, and returns the exit status.

=cut
