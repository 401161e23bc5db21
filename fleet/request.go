package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// requestTimeout bounds one exchange with NATS.
	requestTimeout = 5 * time.Second
	// patience is how long a caller's request is repeated. It outlasts an election.
	patience = 20 * time.Second
)

// errAway marks a failure to get an answer from JetStream.
var errAway = errors.New("JetStream does not answer")

// try makes one exchange with NATS. It sends nothing while disconnected, since a buffered write could land long after its caller gave up.
func (f *Fleet) try(ctx context.Context, exchange func(context.Context) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if f.nc.IsClosed() {
		return fmt.Errorf("%w; connect again", nats.ErrConnectionClosed)
	}
	err := nats.ErrDisconnected
	if f.nc.IsConnected() {
		bounded, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		err = exchange(bounded)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, jetstream.ErrStreamNotFound), errors.Is(err, jetstream.ErrBucketNotFound):
		return errorf(ErrNotFound, "the fleet %s does not exist, or not all of it; check its name, or create it with cordon-fleet init", f.name)
	case !mayPass(err):
		return err
	}
	// NATS reports a denial to the connection, and the request only times out.
	if denial := f.nc.LastError(); errors.Is(denial, nats.ErrPermissionViolation) {
		return fmt.Errorf("%w: %w; give this user the permissions that the manual lists", errAway, denial)
	}
	return fmt.Errorf("%w: %w; check that it is enabled, and that most of its servers run and can be reached", errAway, err)
}

func mayPass(err error) bool {
	if legacy, ok := errors.AsType[*nats.APIError](err); ok { // from a bucket's watcher
		err = &jetstream.APIError{Code: legacy.Code, ErrorCode: jetstream.ErrorCode(legacy.ErrorCode)}
	}
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		const clusterUnavailable, streamOffline, duplicateInProcess = 10008, 10118, 10158
		return api.ErrorCode == clusterUnavailable || api.ErrorCode == streamOffline || api.ErrorCode == duplicateInProcess || api.Code == http.StatusTooManyRequests
	}
	for _, cause := range []error{
		errAway, context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected,
		nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, jetstream.ErrNoStreamResponse,
	} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// retry repeats an exchange while JetStream is away. One that was not answered may have had its effect.
func (f *Fleet) retry(ctx context.Context, exchange func(context.Context) error) error {
	for start := time.Now(); ; {
		err := f.try(ctx, exchange)
		if !errors.Is(err, errAway) || time.Since(start) > patience {
			return err
		}
		if !sleep(ctx, 200*time.Millisecond) {
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		}
	}
}

// An asker is Fleet.try, for a host's loops, or Fleet.retry, for a caller who waits.
type asker func(context.Context, func(context.Context) error) error

// A view is a stream, with what its leader has just said of it.
type view struct {
	jetstream.Stream
	info *jetstream.StreamInfo
	ask  asker
	at   time.Time // by this machine's clock
}

func (f *Fleet) open(ctx context.Context, ask asker, p part) (*view, error) {
	v := &view{ask: ask}
	err := ask(ctx, func(ctx context.Context) (err error) {
		v.Stream, err = f.js.Stream(ctx, f.streamName(p))
		return err
	})
	if err != nil {
		return nil, err
	}
	v.info, v.at = v.CachedInfo(), time.Now()
	return v, nil
}

// local turns a time of the server's into one of this machine's, so that the two clocks need not agree.
func (v *view) local(t time.Time) time.Time { return v.at.Add(t.Sub(v.info.TimeStamp)) }

// subjects counts the messages of each subject.
func (v *view) subjects(ctx context.Context) (counts map[string]uint64, err error) {
	err = v.ask(ctx, func(ctx context.Context) error {
		info, err := v.Info(ctx, jetstream.WithSubjectFilter(">"))
		if err == nil {
			counts = info.State.Subjects
		}
		return err
	})
	return counts, err
}

// last returns the latest message with a subject, or nil.
func (v *view) last(ctx context.Context, subject string) (m *jetstream.RawStreamMsg, err error) {
	err = v.ask(ctx, func(ctx context.Context) (err error) {
		if m, err = v.GetLastMsgForSubject(ctx, subject); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return m, err
}

// scan visits the messages with a subject that follow a sequence, until visit returns false.
// It asks the leader for each, where a consumer might read a replica that is behind.
// A key that is rewritten meanwhile moves to the end, and so is not missed.
func (v *view) scan(ctx context.Context, subject string, after uint64, visit func(*jetstream.RawStreamMsg) bool) error {
	for {
		var m *jetstream.RawStreamMsg
		err := v.ask(ctx, func(ctx context.Context) (err error) {
			m, err = v.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(subject))
			return err
		})
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil || !visit(m) {
			return err
		}
		after = m.Sequence
	}
}

// sleep is false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// A bell wakes one goroutine. Rings that it has not heard yet count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// wait returns after a ring or a time, and is false if ctx ends first.
func (b bell) wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-b:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
