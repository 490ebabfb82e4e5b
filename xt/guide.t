# Runs every recipe of MemQueue::Guide, as it stands there but for addresses and paths.
use 5.014;
use strict;
use warnings;

use Carp qw(croak);
use File::Spec;
use File::Temp ();
use JSON::PP   qw(decode_json);
use lib map { File::Spec->rel2abs($_) } 't/lib', 'xt/lib';
use Examples qw(examples_of text_of);
use MemQueue;
use OldQueue;
use POSIX ();
use Test::More;
use TestKit qw(death_of drain eventually);

# A file's first line is a comment with its name. All other lines are commands, after a `$`.
my ( %files, @commands, %is_used );
for my $example ( examples_of('lib/MemQueue/Guide.pod') ) {
    if ( $example =~ /\A[#][ ](\S+)\n(.*)/sx ) {
        $files{$1} = $2;
        next;
    }
    push @commands, map { /\A[\$][ ](.*)/x ? $1 : croak "not a command: $_" } split /\n+/x,
        $example;
}

my $server = TestServer->new;
my $dir    = File::Temp->newdir;
local $ENV{MEMQUEUE_SERVERS} = $server->address;
local $ENV{PATH}             = join q{:}, $dir, File::Spec->rel2abs('blib/script'), $ENV{PATH};
local $ENV{PERL5LIB}         = join q{:}, $dir, map { File::Spec->rel2abs($_) } @INC;

# The reader's own code reports each call to the queue "calls". Some then wait for a word in "go".
my $reports = TestServer->new;
my ( $calls, $go ) = map { MemQueue->new( $_, $reports->address ) } qw(calls go);
write_file( 'MyApp.pm', adapted( <<'PERL', REPORTS => $reports->address ) );
package MyApp;
use MemQueue;
sub handle       { MemQueue->new( 'calls', 'REPORTS' )->send( [@_] ) }
sub wait_for_go  { MemQueue->new( 'go', 'REPORTS' )->recv_wait(20) }
sub send_welcome { handle( welcome => @_ ) }
sub send_tips    { handle( tips => @_ ); wait_for_go() }
sub call_partner { handle('partner'); wait_for_go() }
sub sign_up      { MemQueue->new('urgent')->send( { task => 'welcome', user => $_[0] } ) }
sub make_report  { handle('report') }
sub perform      { 1 }
sub handle_p     { handle(@_); $_[0] eq 'bad' ? die "no good\n" : Mojo::Promise->timer(0.01) }
1;
PERL
write_file( 'make-report',  "#!$^X\nuse MyApp; MyApp::make_report()" );
write_file( 'call-partner', "#!$^X\nuse MyApp; MyApp::call_partner()" );

sub write_file {
    my ( $name, $text ) = @_;
    open my $file, '>', "$dir/$name" or croak "$name: $!";
    print {$file} $text;
    close $file or croak "$name: $!";
    chmod 0700, "$dir/$name" or croak "$name: $!";
    return "$dir/$name";
}

sub adapted {
    my ( $text, %instead ) = @_;
    %instead = ( '127.0.0.1:11211' => $server->address, %instead );
    my $any = join q{|}, map { quotemeta } sort { length $b <=> length $a } keys %instead;
    return $text =~ s/($any)/$instead{$1}/grx;
}

# Saves the guide's file of that name, and returns its path.
sub file {
    my ( $name, %instead ) = @_;
    $is_used{$name} = 1;
    return write_file( $name, adapted( $files{$name} // croak("no $name"), %instead ) );
}

# The guide's one command that has these words.
sub command {
    my ( $words, %instead ) = @_;
    my @found = grep { index( $_, $words ) >= 0 } @commands;
    croak "'$words' is in " . @found . ' commands' if @found != 1;
    $is_used{ $found[0] } = 1;
    return adapted( $found[0], %instead );
}

my ( $test_pid, %is_running ) = $$;
END { kill 'KILL', keys %is_running if $$ == $test_pid }

# Runs a program, or a shell's command line, in the background.
sub start {
    my (@words) = @_;
    my $pid = fork // croak "fork: $!";
    if ( !$pid ) {
        open STDOUT, '>',  "$dir/$$.log" or POSIX::_exit(1);
        open STDERR, '>&', \*STDOUT      or POSIX::_exit(1);
        exec @words or POSIX::_exit(1);
    }
    $is_running{$pid} = 1;
    return $pid;
}

# All that the process has printed, and its status unless that is 0.
sub finish {
    my ( $pid, $signal ) = @_;
    kill $signal, $pid if $signal;
    waitpid $pid, 0;
    delete $is_running{$pid};
    my $status = $? ? "status $?" : q{};
    return text_of("$dir/$pid.log") . $status;
}

sub run {
    my (@words) = @_;
    return finish( start(@words) );
}

sub next_calls {
    my ($count) = @_;
    return [ map { @{ $calls->recv_wait(20) // ['no call'] } } 1 .. $count ];
}

sub is_idle {
    my ($queue) = @_;
    my $stats = $queue->stats;
    return $stats->{length} + $stats->{reserved} == 0;
}

# A server from the guide's command line.
sub memcached {
    my ( $line, %details ) = @_;
    my @user = $> == 0 ? qw(-u root) : ();
    return TestServer->launch( sub { ( split( q{ }, $line =~ s/11211/$_[0]/rx ), @user ) },
        %details );
}

sub stunnel {
    my ( $name, $port, %instead ) = @_;
    my $config_for = sub {
        my $text = text_of( file( $name, %instead, $port => $_[0] ) );
        $text =~ s/^accept[ ]=[ ]\K(?=\d+$)/127.0.0.1:/mx;
        return write_file( $name, "foreground = quiet\nsyslog = no\n$text" );
    };
    return TestServer->launch( sub { ( 'stunnel4', $config_for->(@_) ) } );
}

subtest 'switching with a live queue' => sub {
    my $old = OldQueue->new( 'mail', [ $server->address ] );
    $old->send('from 2009');
    is run( $^X, file('unchanged.pl') ), "from 2009\n", 'the new module reads the old backlog';
    is $old->recv,                       'hello',       'and an old receiver reads it';

    my $receiver = start( $^X, file('receiver.pl') );
    my @messages = ( 0, q{}, 'empty', { to => 'ops' } );
    $old->send($_) for @messages;
    is_deeply next_calls(4), \@messages, 'the new loop takes every message';

    $server->stop;
    ok eventually( sub { text_of("$dir/$receiver.log") =~ /^cache[ ]error/mx } ), 'warns';
    $server->start;
    MemQueue->new('mail')->send('later');
    is_deeply next_calls(1), ['later'], 'and outlasts an outage';
    finish( $receiver, 'KILL' );
};

subtest 'a web app with workers' => sub {
    my ( $urgent, $bulk ) = map { MemQueue->new($_) } qw(urgent bulk);
    $bulk->send( { task => 'tips', user => 'bob' } );
    $urgent->send( { task => 'unheard of' } );
    is run( $^X, file('app.pl'), qw(get -m production -M POST /signup/a.n%20n) ), "queued\n",
        'the app answers';
    is $bulk->stats->{delayed}, 1, 'and has sent a message for later';

    my $worker = start( $^X, file('worker.pl') );
    is_deeply next_calls(2), [ welcome => 'a.n n', tips => 'bob' ], 'the urgent job runs first';
    kill 'TERM', $worker;
    $go->send(1);
    is finish($worker), q{}, 'TERM ends the worker';
    ok is_idle($bulk), 'after its job';

    like run( command('failures urgent') ), qr/no[ ]such[ ]task/x, 'a failure has its reason';
    is run( command('retry urgent') ), "1\n", 'and is sent back';
    is_deeply decode_json( run( command('stats urgent') ) ),
        { length => 1, map { $_ => 0 } qw(delayed failed reserved skipped) }, 'as stats shows';
};

subtest 'cron on one host' => sub {
    my $script = text_of( file('crontab') ) =~ s/^(?:[*][ ]){5}//mrx =~ s/\A/export /rx;
    delete local $ENV{MEMQUEUE_SERVERS};
    is finish($_), q{}, 'a host is quiet' for map { start( 'sh', '-c', $script ) } 1 .. 3;
    is run( 'sh', '-c', $script ), q{}, 'so is a late one';
    is_deeply drain($calls), [ ['report'] ], 'the command has run once';

    MemQueue::Lock->new( 'report', $server->address )->force_release;
    local $ENV{MEMQUEUE_SERVERS} = $server->address;
    is run( $^X, file('report.pl') ), q{}, 'the script is quiet' for 1 .. 2;
    is_deeply drain($calls), [ ['report'] ], 'and has run once too';
};

subtest 'at most three at once' => sub {
    my @program = ( $^X, file('limited.pl') );
    my @users   = map { ( start(@program), start( command('--limit 3') ) ) } 1 .. 2;
    is_deeply next_calls(3), [ ('partner') x 3 ], 'three get in';
    is $calls->recv_wait(0.5), undef, 'the fourth does not';
    $go->send(1);
    is_deeply next_calls(1), ['partner'], 'until one has left';
    $go->send_many( 1 .. 3 );
    is finish($_), q{}, 'a user ends well' for @users;
};

subtest 'a server of its own' => sub {
    my $own  = memcached( command( ' -M ', '/dev/shm/memqueue' => "$dir/memory", 1024 => 48 ) );
    my $mq   = MemQueue->new( 'mail', $own->address );
    my $sent = 0;
    $sent++ while $sent < 10_000 && $mq->send( 'x' x 20_000 );
    like $mq->error, qr/\Arefused/x, 'refuses when it is full';

    $own->stop('USR1');
    my $stopped = time;
    eventually sub { time > $stopped };
    $own->start;
    is scalar( () = $mq->recv_many(10_000) ), $sent, 'and keeps everything across a restart';
};

subtest 'login and TLS' => sub {
    my $users = file('users');
    my $line  = command( ' -Y ', users => $users );
    my $own   = memcached( $line, login => text_of($users) =~ tr/:\n/ /dr );
    is run(
        qw(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes),
        qw(-subj /CN=cache.example -keyout),
        "$dir/key.pem", '-out', "$dir/cert.pem"
    ) =~ /status/x, q{}, 'there is a certificate';

    my @keys = ( '/etc/stunnel' => $dir );
    my $far  = stunnel( 'server.conf', 11_212, @keys, '127.0.0.1:11211'     => $own->address );
    my $near = stunnel( 'client.conf', 11_213, @keys, 'cache.example:11212' => $far->address );

    local $ENV{MEMQUEUE_SERVERS} = $near->address;
    my $send = command('logged in');
    like run($send), qr/needs[ ]a[ ]login/x, 'a client is turned away';
    is run( command('export') . "; $send; memqueue recv mail" ), "logged in\n", 'until it logs in';
};

subtest 'changing the list of servers' => sub {
    my ( $old, $new ) = map { TestServer->new } 1, 2;
    my $mq = MemQueue->new( 'mail', $old->address );
    $mq->send_many(qw(failed waiting));
    $mq->reserve->fail('a test');
    like death_of( sub { MemQueue->new( 'mail', $old->address, $new->address )->send(1) } ),
        qr/another[ ]list[ ]of[ ]servers/x, 'a server cannot be added to a queue in use';

    my %at = ( 'old.example:11211' => $old->address, 'new.example:11211' => $new->address );
    is run( command( 'retry mail', %at ) ) . run( command( 'move mail', %at ) ), "1\n2\n",
        'its backlog can be moved';
    my $moved = MemQueue->new( 'mail', $new->address );
    is_deeply drain($moved), [qw(waiting failed)], 'and arrives';

    my $both = MemQueue->new( 'mail', $old->address, $new->address );
    $both->send('on both');
    is $both->recv, 'on both', 'an empty queue takes another list';
};

subtest 'a producer in Python' => sub {
    file('producer.py');
    my $python = sub {
        my ($code) = @_;
        return run( '/usr/bin/python3', write_file( 'main.py', "from producer import *\n$code" ) );
    };
    is $python->(
        q{for m in 0, "", "caf\u00e9\r\n\U0001f600", {"a": [1.5, None]}: send("events", m)}),
        q{}, 'creates the queue';
    my $consumer = start( $^X, file('consumer.pl') );
    is_deeply next_calls(4), [ 0, q{}, "caf\xe9\r\n\x{1f600}", { a => [ 1.5, undef ] } ],
        'its messages arrive';

    is $python->('for n in range(50): send("events", n)'), q{}, 'it sends to a waiting worker';
    is_deeply next_calls(50), [ 0 .. 49 ], 'in order';
    is finish( $consumer, 'TERM' ), q{}, 'without a warning';

    like $python->(qq{send("events", $_)}), qr/^\S*Error:/mx, "it refuses $_"
        for 'None', 'float("nan")', '"x" * 2000000';
    like $python->('cache.set = lambda *_: time.sleep(0.3); send("events", 1)'),
        qr/may[ ]not[ ]be[ ]delivered/x, 'it owns up to a stall';
    like $python->('send("a\r\nb", 1)'), qr/IllegalInput/x, 'it refuses a bad name';
    is $python->('send("th\u00e9", 1)'), q{}, 'a name may have any letters';
    is( MemQueue->new("th\xc3\xa9")->recv, 1, 'as their UTF-8' );
};

subtest 'an event loop' => sub {
    my $mq = MemQueue->new('hooks');
    $mq->send_many( 0 .. 24, 'bad' );
    my $loop = start( $^X, file('loop.pl') );
    is_deeply next_calls(27), [ 0 .. 24, 'bad', 'bad' ],
        'runs every job, and retries one that dies';
    ok eventually( sub { $mq->stats->{reserved} == 1 } ), 'the others are done';
    is finish( $loop, 'KILL' ), 'status 9', 'without a warning';
};

like run( $^X, '-w', file('signup.t') ), qr/\A(?:ok[ ].*\n){3}1[.][.]3\n\z/x,
    "testing one's own code";

is_deeply [ grep { !$is_used{$_} } sort( keys %files ), @commands ], [], 'no example is left out';

done_testing;
