package TestCommand;

# Runs bin/memqueue to its end with the functions, or in the background as an object.

use 5.014;
use strict;
use warnings;

use Carp       qw(croak);
use Exporter   qw(import);
use File::Temp ();
use IO::Select;
use POSIX      ();
use Test::More ();
use TestKit    qw(run_perl);

our @EXPORT_OK = qw(fails feed memqueue perl_command start);

my $PATIENCE = 20;    # seconds after which a test stops waiting, and fails

# The exit status, the output and the errors.
sub feed {
    my ( $input, @arguments ) = @_;
    return [ run_perl( $input, 'bin/memqueue', @arguments ) ];
}

sub memqueue {
    my (@arguments) = @_;
    return feed( q{}, @arguments );
}

# Tests that such a result is the status 2, and one line with the cause and no place in the code.
sub fails {
    my ( $result, $cause ) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
    return Test::More::like(
        "$result->[0] $result->[2]",
        qr/\A2[ ]memqueue:[ ](?!.*[ ]line[ ]\d+[.]$).*\Q$cause\E.*\n\z/x,
        "fails: $cause"
    );
}

# The command line of this Perl, with our modules and unbuffered output.
sub perl_command {
    my ($code) = @_;
    return ( $^X, ( map { "-I$_" } grep { !ref } @INC ), '-e', "\$| = 1; $code" );
}

# Starts memqueue in a process group of its own, between two pipes.
sub start {
    my (@arguments) = @_;
    my $self        = bless { errors => File::Temp->new }, __PACKAGE__;
    pipe my $input,       $self->{input} or croak "pipe: $!";
    pipe $self->{output}, my $output     or croak "pipe: $!";
    $self->{pid} = fork // croak "fork: $!";
    return $self if $self->{pid};

    setpgrp 0, 0;
    local @SIG{qw(HUP INT PIPE QUIT)} = ('DEFAULT') x 4;
    open STDIN,  '<&', $input            or POSIX::_exit(1);
    open STDOUT, '>&', $output           or POSIX::_exit(1);
    open STDERR, '>',  "$self->{errors}" or POSIX::_exit(1);
    exec $^X, ( map { "-I$_" } grep { !ref } @INC ), 'bin/memqueue', @arguments or POSIX::_exit(1);
}

sub pid    { my ($self) = @_; return $self->{pid} }
sub signal { my ( $self, $signal ) = @_; return kill $signal, $self->{pid} }
sub type   { my ( $self, $text )   = @_; return syswrite $self->{input}, $text }

sub has_complained {
    my ($self) = @_;
    return -s "$self->{errors}";
}

sub has_output {
    my ( $self, $seconds ) = @_;
    return scalar IO::Select->new( $self->{output} )->can_read( $seconds // $PATIENCE );
}

# Reads like a shell's `read`, which takes no byte beyond the line. Empty once all writers are gone.
sub line {
    my ($self) = @_;
    my $line = q{};
    while ( $line !~ /\n\z/x ) {
        $self->has_output or croak 'memqueue prints nothing';
        sysread $self->{output}, $line, 1, length $line or last;
    }
    return $line;
}

# Whether memqueue's output has ended already, so that no process that it started can be left.
sub is_all_gone {
    my ($self) = @_;
    return $self->has_output(0) && !sysread $self->{output}, my $byte, 1;
}

sub close_output {
    my ($self) = @_;
    return close delete $self->{output};
}

# Ends the input, and waits for memqueue. Returns what `feed` does, with the output not yet read.
sub finish {
    my ($self) = @_;
    delete $self->{input};
    local $SIG{ALRM} = sub { $self->signal('KILL'); croak 'memqueue does not end' };
    alarm $PATIENCE;
    local $/ = undef;
    my $output = $self->{output} ? readline $self->{output} : q{};
    waitpid $self->{pid}, 0;
    alarm 0;
    return [ $? & 127 ? 128 + ( $? & 127 ) : $? >> 8, $output, readline( $self->{errors} ) // q{} ];
}

1;
