package fleet

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet/internal/plain"
)

// maxReport bounds a report or a ledger once it is decompressed.
const maxReport = 8 << 20

// A report is what one host says of itself. It is stored as JSON under gzip, and expires unless it is written again.
type report struct {
	Format int `json:"format"`
	hostID
	Plugins      map[string]pluginReport `json:"plugins,omitempty"`
	MissedEvents int64                   `json:"missedEvents,omitempty"`

	revision uint64
	written  time.Time // by this machine's clock
}

type pluginReport struct {
	// Serial is that of the latest record that the host has acted on.
	Serial int64 `json:"serial"`
	// Version runs, as part of Trial if that is set.
	Version string `json:"version,omitempty"`
	Trial   string `json:"trial,omitempty"`
	// Refusal says why the host does not run what is wanted, and Delay why it does not yet.
	Refusal string `json:"refusal,omitempty"`
	Delay   string `json:"delay,omitempty"`
	// These count from when the version took over.
	Age         time.Duration `json:"ageNanos,omitempty"`
	Tally       tally         `json:"tally,omitzero"`
	Quarantined bool          `json:"quarantined,omitempty"`

	// Usage is what no ledger has of the plugin, which is its memory.
	Usage usageReport `json:"usage,omitzero"`
}

// A usageReport is the part of [cordon.PluginUsage] that can be summed.
type usageReport struct {
	Calls     int64                 `json:"calls,omitempty"`
	Failures  map[cordon.Code]int64 `json:"failures,omitempty"`
	Refusals  map[cordon.Code]int64 `json:"refusals,omitempty"`
	Fuel      int64                 `json:"fuel,omitempty"`
	HostCalls int64                 `json:"hostCalls,omitempty"`
	Allocated int64                 `json:"allocated,omitempty"`
	Output    int64                 `json:"output,omitempty"`
	Memory    int64                 `json:"memory,omitempty"`
	Busy      time.Duration         `json:"busyNanos,omitempty"`
}

func (u *usageReport) add(v usageReport) {
	*u = usageReport{
		u.Calls + v.Calls, addCounts(u.Failures, v.Failures), addCounts(u.Refusals, v.Refusals), u.Fuel + v.Fuel,
		u.HostCalls + v.HostCalls, u.Allocated + v.Allocated, u.Output + v.Output, u.Memory + v.Memory, u.Busy + v.Busy,
	}
}

func addCounts(sum, more map[cordon.Code]int64) map[cordon.Code]int64 {
	for code, n := range more {
		if sum == nil {
			sum = map[cordon.Code]int64{}
		}
		sum[code] += n
	}
	return sum
}

// A tally counts calls. One that was refused has failed, since its caller went without.
type tally struct {
	Calls  int64 `json:"calls"`
	Failed int64 `json:"failed"`
}

func tallyOf(u cordon.PluginUsage) tally {
	t := tally{Calls: u.Calls}
	for _, n := range u.Failures {
		t.Failed += n
	}
	for _, n := range u.Refusals {
		t = t.plus(tally{n, n})
	}
	return t
}

func (t tally) plus(u tally) tally { return tally{t.Calls + u.Calls, t.Failed + u.Failed} }

// since returns what was added to an earlier tally, or all of t if the count has begun again.
func (t tally) since(earlier tally) tally {
	if t.Calls < earlier.Calls || t.Failed < earlier.Failed {
		return t
	}
	return tally{t.Calls - earlier.Calls, t.Failed - earlier.Failed}
}

func (t tally) rate() float64 { return float64(t.Failed) / float64(max(t.Calls, 1)) }

// key has the instance too, so that hosts which share a name do not overwrite each other.
func (id hostID) key() string { return keyOf(id.Name) + "." + id.Instance }

var errTooLarge = errors.New("there are too many plugins for one record; divide them among fleets")

// pack returns a value as JSON under gzip, unless that could not be stored or read back.
func pack(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err = w.Write(text)
	if err = cmp.Or(err, w.Close()); len(text) > maxReport || out.Len() > maxRecord-1024 {
		return nil, errTooLarge
	}
	return out.Bytes(), err
}

// unpack is [decodeVersioned] for what pack wrote.
func unpack(what string, data []byte, into any) error {
	z, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(z, maxReport))
	}
	if err != nil {
		return fmt.Errorf("%s %w", what, errDamaged)
	}
	return decodeVersioned(what, data, into)
}

// decodeReport returns nil for what is not the report of the host whose key it has.
func decodeReport(key string, data []byte) *report {
	r := new(report)
	if unpack("a report", data, r) != nil || r.key() != key || checkName("host", r.Name) != nil {
		return nil
	}
	for name, p := range r.Plugins {
		p.Version, p.Refusal, p.Delay = plain.Line(p.Version, 64), plain.Line(p.Refusal, maxReason), plain.Line(p.Delay, maxReason)
		if r.Plugins[name] = p; checkName("plugin", name) != nil || p.Tally.Failed < 0 || p.Tally.Failed > p.Tally.Calls {
			delete(r.Plugins, name)
		}
	}
	return r
}
