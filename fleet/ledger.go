package fleet

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// ledgers is how many the hosts share, so that few of their writes collide.
	ledgers = 64
	// maxMarks is how many writers a ledger remembers.
	maxMarks = 256
)

// A ledger is a part of all that the fleet's plugins have ever used. Hosts add to it by
// compare-and-set, so it outlasts them, and does not grow with their number.
type ledger struct {
	Format  int                    `json:"format"`
	Plugins map[string]usageReport `json:"plugins"`
	// Marks has each writer's last batch, the latest first, so that one whose answer was lost is not added twice.
	Marks []mark `json:"marks"`
}

type mark struct {
	Writer string `json:"writer"`
	Batch  int64  `json:"batch"`
}

// decodeLedger returns an empty one for a key that is missing or deleted.
func decodeLedger(m *jetstream.RawStreamMsg) (*ledger, error) {
	l := new(ledger)
	if m != nil && !isDeletion(m) {
		if err := unpack("the usage at "+m.Subject, m.Data, l); err != nil {
			return nil, err
		}
	}
	if l.Plugins == nil {
		l.Plugins = map[string]usageReport{}
	}
	return l, nil
}

// enter adds a batch to a ledger, unless that has it already.
func (f *Fleet) enter(ctx context.Context, number int, batch mark, used map[string]usageReport) error {
	v, err := f.open(ctx, f.try, usagePart)
	if err != nil {
		return err
	}
	subject := f.subject(usagePart, strconv.Itoa(number))
	for {
		m, err := v.last(ctx, subject)
		if err != nil {
			return err
		}
		l, err := decodeLedger(m)
		if err != nil || slices.Contains(l.Marks, batch) {
			return err
		}
		l.add(batch, used)
		data, err := pack(l)
		if err != nil {
			return err
		}
		var revision uint64
		if m != nil {
			revision = m.Sequence
		}
		if err := f.try(ctx, func(ctx context.Context) error {
			_, err := f.js.Publish(ctx, subject, data, jetstream.WithExpectLastSequencePerSubject(revision))
			return err
		}); !isConflict(err) {
			return err
		}
		sleep(ctx, reportGap)
	}
}

func (l *ledger) add(batch mark, used map[string]usageReport) {
	addAll(l.Plugins, used)
	others := slices.DeleteFunc(l.Marks, func(m mark) bool { return m.Writer == batch.Writer })
	l.Format, l.Marks = format, append([]mark{batch}, others[:min(len(others), maxMarks-1)]...)
}

func addAll(sums, more map[string]usageReport) {
	for name, u := range more {
		sum := sums[name]
		sum.add(u)
		sums[name] = sum
	}
}

// sumLedgers fails if one cannot be read, since the sums would be too low.
func (f *Fleet) sumLedgers(ctx context.Context) (map[string]usageReport, error) {
	v, err := f.open(ctx, f.retry, usagePart)
	if err != nil {
		return nil, err
	}
	sums := map[string]usageReport{}
	for number := range ledgers {
		m, err := v.last(ctx, f.subject(usagePart, strconv.Itoa(number)))
		if err != nil {
			return nil, err
		}
		l, err := decodeLedger(m)
		if err != nil {
			return nil, fmt.Errorf("%w; to do without its share, delete that key", err)
		}
		addAll(sums, l.Plugins)
	}
	return sums, nil
}
