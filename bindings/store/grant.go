package store

import (
	"cmp"
	"fmt"

	"github.com/cordon/cordon/bindings"
	"github.com/cordon/cordon/internal/kv"
)

// The capabilities that a policy grants, each with a [Grant] or with no parameters.
const (
	ReadCapability = "store.read" // with the effect cordon.HostStateRead
	// WriteCapability has the effect cordon.HostStateWrite. It also shows the sums of counters.
	WriteCapability = "store.write"
)

// A Grant holds the parameters of [ReadCapability] or [WriteCapability], or of both in a grant
// of "store.*". A number that is zero has its default. Sizes count the bytes of keys and values.
type Grant struct {
	// QuotaBytes and QuotaKeys bound a plugin's entries and alarms together. The defaults are 64 MiB and 100,000.
	QuotaBytes bindings.Size `json:"quotaBytes,omitempty"`
	QuotaKeys  int64         `json:"quotaKeys,omitempty"`
	// MaxKey is 1 KiB by default and 4 KiB at most, and MaxValue 1 MiB and 8 MiB.
	MaxKey   bindings.Size `json:"maxKey,omitempty"`
	MaxValue bindings.Size `json:"maxValue,omitempty"`
	// MaxTransaction bounds what one writes, and the keys that it has read. It is 4 MiB by default, and 8 MiB at most.
	MaxTransaction bindings.Size `json:"maxTransaction,omitempty"`
	// MaxOperations bounds its writes, reads and pages of listings. It is 10,000 by default, and 50,000 at most.
	MaxOperations int64 `json:"maxOperations,omitempty"`
}

func (g Grant) limits() kv.Limits {
	d := kv.Defaults()
	return kv.Limits{
		Key: cmp.Or(int64(g.MaxKey), d.Key), Value: cmp.Or(int64(g.MaxValue), d.Value),
		Transaction: cmp.Or(int64(g.MaxTransaction), d.Transaction), Operations: cmp.Or(g.MaxOperations, d.Operations),
		Bytes: cmp.Or(int64(g.QuotaBytes), d.Bytes), Keys: cmp.Or(g.QuotaKeys, d.Keys),
	}
}

func (g Grant) validate() error {
	l, most := g.limits(), kv.Greatest()
	check := func(name string, n, most int64) error {
		if n < 0 || n > most {
			return fmt.Errorf("%s is %d; give a number from 1 to %d", name, n, most)
		}
		return nil
	}
	return cmp.Or(
		check("quotaBytes", l.Bytes, most.Bytes), check("quotaKeys", l.Keys, most.Keys),
		check("maxKey", l.Key, most.Key), check("maxValue", l.Value, most.Value),
		check("maxTransaction", l.Transaction, most.Transaction), check("maxOperations", l.Operations, most.Operations),
	)
}

// A ScheduleGrant holds the parameters of cordon.ScheduleRun.
type ScheduleGrant struct {
	// MinInterval is the shortest that a schedule may ask for, and the least time between two
	// of a plugin's alarms. The default is a second.
	MinInterval bindings.Duration `json:"minInterval,omitempty"`
}
