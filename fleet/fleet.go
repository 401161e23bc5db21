package fleet

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The reasons for which a caller may want to act differently. Test for them with [errors.Is].
var (
	// ErrInvalid is a wrong argument or option.
	ErrInvalid = errors.New("invalid argument")
	// ErrNotFound is a fleet that was never created, or a plugin, version, host or event that it lacks.
	ErrNotFound = errors.New("not found")
	// ErrBusy says that another push of the plugin is under way.
	ErrBusy = errors.New("another push is under way")
	// ErrRefused says that a host would not install a version.
	ErrRefused = errors.New("refused")
	// ErrRolledBack says that a version did not pass its trial, and that the fleet wants what it did before.
	ErrRolledBack = errors.New("rolled back")
	// ErrIncomplete says that a change was made and stands, but that some hosts have not followed it.
	ErrIncomplete = errors.New("some hosts have not followed")
)

// A kindError is one of the errors above, in words of its own.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.kind, e.error} }

func errorf(kind error, format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), kind}
}

// Connect is [nats.Connect] for a connection that never gives up reconnecting, notices a dead
// network within about 15 s, and keeps no write to send later. The URL may list several servers,
// with commas, and has no default. Options such as [nats.UserCredentials] and [nats.RootCAs] come last.
func Connect(urls string, opts ...nats.Option) (*nats.Conn, error) {
	if strings.Trim(urls, ", /\t\r\n") == "" {
		return nil, errorf(ErrInvalid, "there is no URL for NATS; give one, such as tls://nats.example.com:4222")
	}
	defaults := []nats.Option{
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(500 * time.Millisecond),
		nats.ReconnectBufSize(-1), nats.PingInterval(5 * time.Second), nats.Timeout(requestTimeout),
	}
	nc, err := nats.Connect(urls, append(defaults, opts...)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The parser's error would quote a password.
		return nil, errorf(ErrInvalid, "the URL for NATS is malformed; write it as nats://HOST:PORT, and percent-encode any password")
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w; check the URL, the credentials and the certificates", err)
	}
	return nc, nil
}

// A Fleet is one fleet's data in a NATS account. It is safe for concurrent use, and needs no closing.
type Fleet struct {
	name   string
	nc     *nats.Conn
	js     jetstream.JetStream
	topics map[reflect.Type]*topic
}

// An Option configures [New].
type Option struct{ apply func(*Fleet) error }

// DefaultName is a fleet's name without [WithName].
const DefaultName = "default"

// fleetName has no underscore or dot, which set the name apart in streams and subjects.
var fleetName = regexp.MustCompile(`^[a-z0-9-]{1,32}$`)

// WithName chooses among fleets that share an account.
func WithName(name string) Option {
	return Option{func(f *Fleet) error {
		if f.name = name; !fleetName.MatchString(name) {
			return errorf(ErrInvalid, "%.60q is not a fleet's name; use 1 to 32 small letters, digits and hyphens", name)
		}
		return nil
	}}
}

// New returns a fleet on a connection, which stays the caller's to close. It sends nothing.
func New(nc *nats.Conn, opts ...Option) (*Fleet, error) {
	if nc == nil {
		return nil, errorf(ErrInvalid, "the connection is nil; make one with fleet.Connect")
	}
	js, err := jetstream.New(nc)
	if err != nil {
		return nil, err
	}
	f := &Fleet{name: DefaultName, nc: nc, js: js, topics: map[reflect.Type]*topic{}}
	for _, opt := range opts {
		if opt.apply != nil {
			if err := opt.apply(f); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}
