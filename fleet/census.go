package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A census is the reports of the hosts that are alive, in order of name.
type census struct {
	reports []*report
	// unreadable counts the reports that are damaged, or of a later format.
	unreadable  int
	hostTimeout time.Duration
}

func (c *census) find(id hostID) *report {
	if i := slices.IndexFunc(c.reports, func(r *report) bool { return r.hostID == id }); i >= 0 {
		return c.reports[i]
	}
	return nil
}

// census has the reports streamed, since a large fleet writes them faster than they could be asked for
// one by one. But the stream may skip one that is being rewritten, so the leader says which there are.
func (f *Fleet) census(ctx context.Context) (*census, error) {
	v, err := f.open(ctx, f.retry, hostsPart)
	if err != nil {
		return nil, err
	}
	subjects, err := v.subjects(ctx)
	if err != nil {
		return nil, err
	}
	var streamed map[string]*jetstream.RawStreamMsg
	if err := f.retry(ctx, func(ctx context.Context) (err error) {
		streamed, err = f.streamReports(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	c := &census{hostTimeout: cmp.Or(v.info.Config.MaxAge, defaultHostTimeout)}
	// The server expires reports too, but not on the instant.
	expired := func(m *jetstream.RawStreamMsg) bool { return m == nil || v.info.TimeStamp.Sub(m.Time) > c.hostTimeout }
	for subject := range subjects {
		key := strings.TrimPrefix(subject, f.subject(hostsPart, ""))
		m := streamed[key]
		if expired(m) {
			if m, err = v.last(ctx, subject); err != nil {
				return nil, err
			}
		}
		if expired(m) || len(m.Data) == 0 { // a host that has left leaves an empty marker
			continue
		}
		if r := decodeReport(key, m.Data); r != nil {
			r.revision, r.written = m.Sequence, v.local(m.Time)
			c.reports = append(c.reports, r)
		} else {
			c.unreadable++
		}
	}
	slices.SortFunc(c.reports, func(a, b *report) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Instance, b.Instance))
	})
	return c, nil
}

func (f *Fleet) streamReports(ctx context.Context) (map[string]*jetstream.RawStreamMsg, error) {
	kv, err := f.js.KeyValue(ctx, f.bucket(hostsPart))
	if err != nil {
		return nil, err
	}
	w, err := kv.WatchAll(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		go func() {
			for range w.Updates() { // or the watcher's own goroutine could block for good
			}
		}()
		_ = w.Stop() // the server drops an idle consumer by itself
	}()
	for reports := map[string]*jetstream.RawStreamMsg{}; ; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case e, open := <-w.Updates():
			if !open {
				return nil, nats.ErrTimeout
			} else if e == nil {
				return reports, nil
			}
			reports[e.Key()] = &jetstream.RawStreamMsg{Sequence: e.Revision(), Time: e.Created(), Data: e.Value()}
		}
	}
}
