package MemQueue::Lock;

use 5.014;
use strict;
use warnings;

use MemQueue ();

our $VERSION = '1.10';

sub new {
    my ( $class, $name, @arguments ) = @_;
    my $spec = { settings => MemQueue::Settings::parse(@arguments), name => $name };
    return _open( ref $class || $class, $spec );
}

sub _open {
    my ( $class, $spec ) = @_;
    $spec->{name} = q{} . ( $spec->{name} // q{} );
    $spec->{$_} //= $spec->{settings}{$_} for qw(limit renew ttl);
    $spec->{limit} //= 1;

    # Equal strings name one lock, and so do characters and their UTF-8. A cell's key is as given.
    if ( !$spec->{of_cell} ) {
        utf8::decode( $spec->{name} );
        utf8::encode( $spec->{name} );
    }
    my $self = bless {}, $class;
    _attach( $self, $spec );
    return $self;
}

# The lock methods of queues and cells end in a call to this, which so has their context.
sub _take {
    my ( $class, $spec, @pairs ) = @_;
    my %options = MemQueue::Settings::named( [qw(limit renew ttl wait)], @pairs );
    for my $name ( grep { exists $options{$_} } qw(limit ttl) ) {
        $spec->{$name} = q{} . ( delete $options{$name} // q{} );
    }
    $spec->{renew} = delete $options{renew} ? 1 : 0 if exists $options{renew};
    my $self = _open( $class, $spec );
    _fail( $self, 'lock called in void context, where it would be released at once' )
        if !defined wantarray;
    return $self->acquire(%options) ? $self : undef;
}

sub synchronize {
    my ( $self, $code, @options ) = @_;
    MemQueue::Settings::require_code( synchronize => $code );
    my $guard = _is_acquired($self) ? undef : _guard($self);
    $self->acquire(@options) or _fail( $self, 'the lock is still busy; the wait ran out' );
    $guard //= _guard($self);
    _keep($self);

    my @result;
    if    (wantarray)           { @result = $code->() }
    elsif ( defined wantarray ) { $result[0] = $code->() }
    else                        { $code->() }

    if ( _is_acquired($self) && !$self->release ) {
        _fail( $self, 'the lock was lost while the code ran' );
    }
    return wantarray ? @result : $result[0];
}

1;

__END__

=head1 NAME

MemQueue::Lock - A lock on memcached, for processes on any host

=head1 SYNOPSIS

    use MemQueue::Lock;

    my $lock = MemQueue::Lock->new( 'reindex', '127.0.0.1:11211', { ttl => 60 } );
    $lock->synchronize( sub { print "one at a time\n" }, wait => 10 );

=head1 DESCRIPTION

A lock has one holder at a time, or as many as its C<limit>. A holder keeps it for at least C<ttl>
seconds, and a dead holder's lock is free at most 3 seconds after that. With C<renew>, and inside
L</synchronize>, a holder keeps it for as long as its process runs.

Busy, lost and down are three answers. L</acquire> is false when the lock is busy. L</release>,
L</extend> and L</held> are false when it is lost. Every method dies when the server cannot be
reached, with an error that ends in the lock's name. A lock lives on one server, and is never granted
on another.

A lock is released at the end of its object's life, but only in the process and thread that acquired
it. In a child or a new thread the object is not held, and can compete for the lock like any other.

Waiters back off with jitter. A holder that keeps a waiter out for long pauses a few milliseconds
after each release, so that the waiter gets in. There is no order among waiters.

=head2 What it cannot promise

A cache can lose a lock: by eviction when it is full, by C<flush_all>, or by a restart. And a holder
that is paused for longer than its C<ttl> wakes up without it. In each case a second process can
acquire the lock while the first still believes in it, and the first is told only by its next call.

Where that would do harm, the guarded resource must check. Pass it the L</fence> with every write,
and have it refuse a number lower than the highest that it has seen. L<MemQueue::Cell> needs no
fence, as it writes only over the value that it read.

=head1 METHODS

=head2 new

    my $lock = MemQueue::Lock->new( 'reindex', { ttl => 60 } );

A lock that is not held yet. The name has 1 to 250 bytes, less the namespace, and no space or control
character. Servers and options are those of L<MemQueue/new>. These three are the lock's own, and
L<MemQueue/lock> takes them too:

=over

=item ttl

For how many seconds the lock is held (default 30): above 0 and at most 2,591,998, just under 30
days.

=item limit

How many may hold the lock at once, from 1 (the default) to 1,000. The server does not store the
limit. If users of one lock give different limits, the largest bounds the holders; a user with a
smaller one competes for only that many of the places, and L</owner> and L</force_release> see only
those. So C<< limit => 1 >> does not shut out a user with C<< limit => 2 >>.

=item renew

If true, a background thread renews the held lock whenever a third of its C<ttl> has passed, whatever
the program is busy with. C<ttl> is then the time for which the lock outlives a holder that is killed
or stopped, or cannot reach the server. A holder that merely hangs keeps the lock. The thread runs no
Perl and uses no signal, and it works on a Perl without threads.

=back

=head2 acquire

    $lock->acquire( wait => 5 ) or print "busy\n";

True, or false if the lock is still busy after C<wait>. 0 tries once, and no C<wait> waits for ever.
Signal handlers run meanwhile. Dies if this object holds the lock already.

If it dies because the server has stalled, the server may still grant the request later. So it sends
a note after the request, which lets the next user take the lock at once. The same holds for
L</release>. The lock stays busy for its C<ttl> only if that note is lost too, as it is when the stalled
server wants a login.

=head2 detach

    $lock->detach;

Stops renewing the lock and leaves it held until its time runs out, past this object and process.
Call L</extend> first to choose that time.

=head2 extend

    $lock->extend(60) or print "lost\n";

Makes the lock ours for that long from now (default: its C<ttl>). False if it is lost; it is not
taken again.

=head2 fence

    my $number = $lock->fence;

A number greater than that of every holder that has let go before, or undef if the lock is not held.
No two holders get the same one. If the server loses the count, it starts again from the time of day.
A host whose clock is behind can then give out lower numbers than before, until a process that has had
a higher one asks for a fence. No process ever gets a lower number than it had.

=head2 force_release

    $lock->force_release;

Frees the lock of all its holders, whoever they are. False if there was none.

=head2 held

    print "still ours\n" if $lock->held;

Asks the server.

=head2 owner

    my $owner = $lock->owner;

The holder's C<host>, C<pid> and C<since> (a Unix time), or undef. Of several holders, it is the one
that came first.

=head2 release

    $lock->release or print "it was not ours\n";

True if the lock was still ours. It never frees another holder's lock.

=head2 synchronize

    my $result = $lock->synchronize( sub { 6 * 7 }, wait => 5 );

Runs the sub under the lock, in the caller's context, and returns its result. The lock is renewed for
as long as the sub runs, and released however it ends. Dies if the wait runs out, or if the lock was
lost meanwhile.

=head2 waits

    my $count = $lock->waits;

How many times this object has found the lock busy.

=head1 RECIPES

=head2 A cron job on one host only

Every host starts the job each minute. The first takes the lock and leaves it held, so that a host
whose clock is a little behind does not run the job again.

    my $minute = MemQueue::Lock->new( 'report', { ttl => 50 } );
    if ( $minute->acquire( wait => 0 ) ) {
        $minute->detach;
        print "writing the report\n";
    }

To keep runs from overlapping however long they take, use C<memqueue lock>; see L<memqueue>.

=head2 At most three at a time

    my $api = MemQueue::Lock->new( 'partner-api', { limit => 3 } );
    $api->synchronize( sub { print "calling the partner\n" }, wait => 30 );

=head2 Freezing a cell

See L<MemQueue::Cell/lock>.

=cut
