package TestServer;

# A private server on loopback. Only the process and thread that started it stop it.

use 5.014;
use strict;
use warnings;

use Carp qw(croak);
use File::Spec;
use File::Temp ();
use IO::Socket::INET;
use IO::Socket::UNIX;
use POSIX       qw(WNOHANG WUNTRACED);
use Time::HiRes qw(sleep);

my @MEMCACHED = ( qw(memcached -U 0 -t 2), $> == 0 ? qw(-u root) : () );

sub CLONE_SKIP { return 1 }

sub find_program {
    my ($name) = @_;
    my ($path) = grep { -f && -x _ } map { "$_/$name" } File::Spec->path, '/usr/sbin';
    return defined $path && $path =~ /\A(.+)\z/sx ? $1 : undef;
}

# Below the range that the system hands to clients, so that it stays free across a restart.
sub free_port {
    state $tries = 0;
    for ( 1 .. 1000 ) {
        my $port = 12_000 + ( $$ * 97 + $tries++ ) % 20_000;
        return $port if IO::Socket::INET->new( LocalAddr => "127.0.0.1:$port", Listen => 1 );
    }
    croak 'no free port';
}

# memcached with these extra arguments. With `-s PATH` first, on that socket.
sub new {
    my ( $class, @arguments ) = @_;
    if ( @arguments && $arguments[0] eq '-s' ) {
        return $class->launch( sub { ( @MEMCACHED, @arguments ) }, path => $arguments[1] );
    }
    return $class->launch( _on_loopback(@arguments) );
}

# memcached -Y, which knows this one user. `ask` and its like log in by themselves.
sub with_text_login {
    my ( $class, $username, $password, @arguments ) = @_;
    my $users = File::Temp->new;
    print {$users} "$username:$password\n";
    $users->flush;
    return $class->launch(
        _on_loopback( '-Y', "$users", @arguments ),
        login => "$username $password",
        files => $users
    );
}

# memcached -S, which knows this one user. It speaks no text, so `ask` and its like do not work.
sub with_sasl {
    my ( $class, $username, $password, @arguments ) = @_;
    my $dir = File::Temp->newdir;
    open my $config, '>', "$dir/memcached.conf" or croak "$dir: $!";
    print {$config} "mech_list: plain\nsasldb_path: $dir/users\n";
    close $config or croak "$dir: $!";
    my $program = find_program('saslpasswd2') // croak 'saslpasswd2 is not installed';
    open my $enrol, '|-', $program, qw(-p -c -a memcached -f), "$dir/users", $username
        or croak "$program: $!";
    print {$enrol} $password;
    close $enrol or croak "$program failed";
    return $class->launch(
        _on_loopback( '-S', @arguments ),
        environment => { SASL_CONF_PATH => "$dir" },
        binary_only => 1,
        files       => $dir
    );
}

sub _on_loopback {
    my (@arguments) = @_;
    return sub { ( @MEMCACHED, '-l', '127.0.0.1', '-p', $_[0], @arguments ) };
}

# Any server: `$command` turns a port into its command line.
sub launch {
    my ( $class, $command, %details ) = @_;
    my $self = bless { %details, owner => $$, log => File::Temp->new }, $class;
    for ( 1 .. 5 ) {
        $self->{port}    = free_port();
        $self->{command} = [ $command->( $self->{port} ) ];
        return $self if $self->_try_start;
    }
    return $self->_give_up;
}

sub start {
    my ($self) = @_;
    return $self->_try_start || $self->_give_up;
}

sub _give_up {
    my ($self) = @_;
    croak "the server does not start: @{ $self->{command} }\n", readline $self->{log};
}

sub _try_start {
    my ($self) = @_;
    my ( $name, @arguments ) = @{ $self->{command} };
    my $program = find_program($name) // croak "$name is not installed";
    $self->{pid} = fork // croak "fork: $!";
    if ( !$self->{pid} ) {
        delete @ENV{qw(PATH IFS CDPATH ENV BASH_ENV TERM LD_PRELOAD)};
        local %ENV = ( %ENV, %{ $self->{environment} // {} } );
        open STDOUT, '>', File::Spec->devnull or POSIX::_exit(1);
        open STDERR, '>', "$self->{log}"      or POSIX::_exit(1);
        exec {$program} $name, @arguments or POSIX::_exit(1);
    }
    for ( 1 .. 2000 ) {
        last     if waitpid( $self->{pid}, WNOHANG ) > 0;
        return 1 if $self->_connect && ( $name ne 'memcached' || $self->_is_ours );
        sleep 0.005;
    }
    $self->stop;
    return 0;
}

sub _is_ours {
    my ($self) = @_;
    return $self->{binary_only} || $self->statistic('pid') == $self->{pid};
}

sub _connect {
    my ($self) = @_;
    return $self->{path}
        ? IO::Socket::UNIX->new( Peer => $self->{path} )
        : IO::Socket::INET->new( $self->address );
}

sub address { my ($self) = @_; return $self->{path} // "127.0.0.1:$self->{port}" }
sub port    { my ($self) = @_; return $self->{port} }
sub pid     { my ($self) = @_; return $self->{pid} }

sub stop {
    my ( $self, $signal ) = @_;
    my $pid = delete $self->{pid} // return;
    if ( waitpid( $pid, WNOHANG ) == 0 ) {
        kill $signal // 'KILL', $pid;
        waitpid $pid, 0;
    }
    return;
}

sub restart {
    my ($self) = @_;
    $self->stop;
    return $self->start;
}

sub hang {
    my ($self) = @_;
    kill 'STOP', $self->{pid};
    waitpid $self->{pid}, WUNTRACED;
    return;
}

sub resume {
    my ($self) = @_;
    return kill 'CONT', $self->{pid};
}

# The whole reply to a text command, less its last line end.
sub ask {
    my ( $self, $command ) = @_;
    my $socket = $self->_connect // croak "connect: $!";
    if ( my $login = $self->{login} ) {
        printf {$socket} "set login 0 0 %d\r\n%s\r\n", length $login, $login;
        readline $socket;
    }
    print {$socket} "$command\r\nquit\r\n";
    local $/ = undef;
    return ( readline($socket) // q{} ) =~ s/\r\n\z//rx;
}

sub put {
    my ( $self, $key, $value, $flags ) = @_;
    my $reply =
        $self->ask( sprintf "set %s %d 0 %d\r\n%s", $key, $flags // 0, length $value, $value );
    return $reply eq 'STORED' || croak $reply;
}

# The value, and in list context its flags.
sub item {
    my ( $self, $key ) = @_;
    my ( $flags, $value ) =
        $self->ask("get $key") =~ /\AVALUE[ ]\S+[ ](\d+)[ ]\d+\r\n(.*)\r\nEND\z/asx;
    return wantarray ? ( $value, $flags ) : $value;
}

# Every key on the server, with the time at which it expires, or -1.
sub expiries {
    my ($self) = @_;
    my $socket = $self->_connect // croak "connect: $!";
    print {$socket} "lru_crawler metadump hash\r\n";
    my ( %expiry, $line );

    # Newer servers begin with OK.
    while ( ( $line = readline $socket ) =~ /\A(?:OK|key=)/x ) {
        my ( $key, $time ) = $line =~ /\Akey=(\S+)[ ]exp=(\S+)/x or next;
        $expiry{ $key =~ s/%(..)/chr hex $1/egrx } = $time;
    }
    return $line =~ /\AEND/x ? \%expiry : $line =~ /\ABUSY/x ? $self->expiries : croak $line;
}

sub statistic {
    my ( $self, $name ) = @_;
    return $self->ask('stats') =~ /^STAT[ ]$name[ ](\d+)/mx ? $1 : -1;
}

sub DESTROY {
    my ($self) = @_;
    local ( $?, $! ) = ( 0, 0 );
    $self->stop if $$ == $self->{owner};
    return;
}

1;
