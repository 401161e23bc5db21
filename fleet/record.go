package fleet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet/internal/plain"
)

const (
	maxRecord  = 1000 << 10 // within what NATS carries by default
	maxPackage = 33 << 20   // Cordon's bound, and room for signatures
	maxText    = 64 << 10   // of settings, and of terms
	maxHistory = 3          // versions to roll back to
	maxReason  = 1 << 10
	maxLease   = 24 * time.Hour
)

// A record is what the fleet wants of one plugin. It only ever changes whole, by compare-and-set.
type record struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	// Serial rises with each write. It is at least the writer's clock in microseconds,
	// so that it also rises past a bucket that was lost.
	Serial int64 `json:"serial"`
	// Write lets a writer whose answer was lost recognize its own work.
	Write string `json:"write"`
	// Stable is what hosts run. Without it they keep what they have, unless Removed says otherwise.
	Stable  *version   `json:"stable,omitempty"`
	Removed bool       `json:"removed,omitempty"`
	History []*version `json:"history,omitempty"` // the latest first
	Trial   *trial     `json:"trial,omitempty"`
	// Note says how the last change ended.
	Note string `json:"note,omitempty"`

	lapses time.Time // when the trial does, by this machine's clock
}

// A version is a package with its settings and terms.
type version struct {
	Hash string `json:"sha256"`
	Size int    `json:"size"`
	// Upload completes the name of the package's object. No two pushes share one, so
	// an object that no record names can never be wanted again.
	Upload   string          `json:"upload"`
	Settings json.RawMessage `json:"settings,omitempty"`
	Terms    json.RawMessage `json:"terms,omitempty"`
}

// A trial is one push's claim on a plugin.
type trial struct {
	ID      string   `json:"id"`
	Version *version `json:"version"`
	// Canaries run the version. There are none while it is being uploaded.
	Canaries []hostID `json:"canaries,omitempty"`
	// Lease is how long the trial lasts after each write of the record, by the server's clock.
	Lease time.Duration `json:"leaseNanos"`
}

// A hostID names one run of one host.
type hostID struct {
	Name     string `json:"name"`
	Instance string `json:"instance"`
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// id is equal for versions that hosts cannot tell apart, and empty for none.
func (v *version) id() string {
	if v == nil {
		return ""
	}
	return hashOf(fmt.Appendf(nil, "%s\x00%s\x00%s", v.Hash, v.Settings, v.Terms))[:16]
}

// parseTerms returns nil if the version has none.
func (v *version) parseTerms() (*cordon.Terms, error) {
	if v.Terms == nil {
		return nil, nil
	}
	terms, err := cordon.ParseTerms(v.Terms)
	if err != nil {
		return nil, err
	}
	return &terms, nil
}

func (v *version) object() string { return v.Hash + "." + v.Upload }

var objectName = regexp.MustCompile(`^[0-9a-f]{64}\.[0-9A-Za-z]{1,64}$`)

func (v *version) sound() bool {
	return v != nil && objectName.MatchString(v.object()) && v.Size > 0 && v.Size <= maxPackage && len(v.Settings) <= maxText && len(v.Terms) <= maxText
}

// versions returns all that the record names.
func (r *record) versions() []*version {
	all := slices.Clone(r.History)
	if r.Stable != nil {
		all = append(all, r.Stable)
	}
	if r.Trial != nil {
		all = append(all, r.Trial.Version)
	}
	return all
}

// onTrial reports whether a push holds the plugin now.
func (r *record) onTrial() bool { return r.Trial != nil && time.Now().Before(r.lapses) }

var (
	errDamaged = errors.New("is damaged")
	errNewer   = errors.New("is of a later format")
)

// decodeVersioned reads JSON that has a field "format", if this release knows that format.
func decodeVersioned(what string, data []byte, into any) error {
	var head struct{ Format int }
	err := json.Unmarshal(data, &head)
	switch {
	case err == nil && head.Format > format:
		return fmt.Errorf("%s %w, %d; upgrade this program", what, errNewer, head.Format)
	case err != nil || head.Format < 1 || json.Unmarshal(data, into) != nil:
		return fmt.Errorf("%s %w", what, errDamaged)
	}
	return nil
}

func (v *view) decodeRecord(name string, m *jetstream.RawStreamMsg) (*record, error) {
	r, what := new(record), "the record of "+name
	err := fmt.Errorf("%s %w", what, errDamaged)
	if len(m.Data) <= maxRecord {
		if cause := decodeVersioned(what, m.Data, r); errors.Is(cause, errNewer) {
			return nil, cause
		} else if cause == nil && r.sound(name) {
			if r.Note = plain.Line(r.Note, maxReason); r.Trial != nil {
				r.lapses = v.local(m.Time).Add(r.Trial.Lease)
			}
			return r, nil
		}
	}
	return nil, fmt.Errorf("%w; push the plugin again, with its settings and terms, or remove it", err)
}

func (r *record) sound(name string) bool {
	return r.Name == name && r.Serial > 0 && r.Serial < 1<<62 && (!r.Removed || r.Stable == nil) &&
		!slices.ContainsFunc(r.versions(), func(v *version) bool { return !v.sound() }) &&
		(r.Trial == nil || r.Trial.ID != "" && r.Trial.Lease > 0 && r.Trial.Lease <= maxLease)
}

// isDeletion reports whether a message only marks a key as deleted. To a fleet that says nothing: removal is a record.
func isDeletion(m *jetstream.RawStreamMsg) bool {
	return m.Header.Get("KV-Operation") != "" || m.Header.Get(jetstream.MarkerReasonHeader) != ""
}

// scanRecords visits the records that follow a sequence, or the reason that each cannot be read. It returns the last sequence.
func (f *Fleet) scanRecords(ctx context.Context, v *view, after uint64, visit func(name string, r *record, err error)) (uint64, error) {
	err := v.scan(ctx, f.subject(pluginsPart, ">"), after, func(m *jetstream.RawStreamMsg) bool {
		after = m.Sequence
		if name, ok := nameOf(strings.TrimPrefix(m.Subject, f.subject(pluginsPart, ""))); ok && !isDeletion(m) {
			r, err := v.decodeRecord(name, m)
			visit(name, r, err)
		}
		return true
	})
	return after, err
}

// read returns a plugin's record and its revision. One that is missing or damaged is blank, with the serial 0.
func (f *Fleet) read(ctx context.Context, name string) (*record, uint64, error) {
	v, err := f.open(ctx, f.retry, pluginsPart)
	if err != nil {
		return nil, 0, err
	}
	m, err := v.last(ctx, f.subject(pluginsPart, keyOf(name)))
	if err != nil {
		return nil, 0, err
	} else if m == nil {
		return &record{Name: name}, 0, nil
	}
	r, err := v.decodeRecord(name, m)
	if errors.Is(err, errDamaged) {
		return &record{Name: name}, m.Sequence, nil
	}
	return r, m.Sequence, err
}

// errUnchanged is how an edit says that the record is as it should be.
var errUnchanged = errors.New("unchanged")

// update edits a plugin's record and writes it back, starting again if another writer came between. It returns the record as it then is.
func (f *Fleet) update(ctx context.Context, name string, edit func(*record) error) (*record, error) {
	write := rand.Text()
	for {
		r, revision, err := f.read(ctx, name)
		if err != nil || r.Write == write {
			return r, err
		}
		if err := edit(r); errors.Is(err, errUnchanged) {
			return r, nil
		} else if err != nil {
			return nil, err
		}
		r.Format, r.Write, r.Serial = format, write, max(r.Serial+1, time.Now().UnixMicro())
		data, err := json.Marshal(r)
		if err != nil {
			return nil, err
		}
		err = f.retry(ctx, func(ctx context.Context) error {
			_, err := f.js.Publish(ctx, f.subject(pluginsPart, keyOf(name)), data, jetstream.WithExpectLastSequencePerSubject(revision))
			return err
		})
		if !isConflict(err) {
			return r, err
		}
		sleep(ctx, 10*time.Millisecond)
	}
}

func isConflict(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}
