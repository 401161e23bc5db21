package sandbox

import (
	"bytes"
	"errors"
	"io"
	"sync/atomic"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/record"
)

// A Recording holds one instance's calls, up to a limit in bytes.
type Recording struct {
	limit    int64
	taken    atomic.Bool
	recorder atomic.Pointer[record.Recorder]
}

// NewRecording returns an empty recording.
func NewRecording(limit int64) *Recording { return &Recording{limit: limit} }

// CheckRecordingLimit refuses a limit that no recording can have.
func CheckRecordingLimit(limit int64) error {
	if limit <= 0 || limit > record.MaxSize {
		return diag.Errorf(diag.HostConfig, "a recording needs a limit from 1 byte to %s, not %d", bytesize.Format(record.MaxSize), limit)
	}
	return nil
}

// attach makes the recorder for an instance that will have a configuration.
func (r *Recording) attach(p *Plugin, config *engine.Config) (*record.Recorder, error) {
	if err := CheckRecordingLimit(r.limit); err != nil {
		return nil, err
	}
	if r.taken.Swap(true) {
		return nil, diag.Errorf(diag.HostConfig, "the recording belongs to another instance").Fix("give each instance its own, from NewRecording")
	}
	c := p.code
	recorder := record.New(p.name, c.File(), record.Types{Kernel: c.Kernel(), Layouts: c.Layouts()}, int(r.limit), config)
	r.recorder.Store(recorder)
	return recorder, nil
}

// Full reports whether the recording has reached its limit. What the instance
// does from then on cannot be replayed.
func (r *Recording) Full() bool {
	recorder := r.recorder.Load()
	return recorder != nil && recorder.Full()
}

// WriteTo writes the recording as a file, with the calls that have ended so far.
// It may be called at any time, and more than once.
func (r *Recording) WriteTo(w io.Writer) (int64, error) {
	recorder := r.recorder.Load()
	if recorder == nil {
		return 0, diag.Errorf(diag.HostConfig, "the recording has no instance").Fix("give it to NewInstance, with WithRecording")
	}
	var file bytes.Buffer
	if err := recorder.Save(&file); err != nil {
		return 0, err
	}
	return file.WriteTo(w)
}

// describeEntry returns what a recording holds of an entry that has just returned.
func (c *Call) describeEntry(kind entryKind, err error) record.Run {
	run := record.Run{
		Export: c.export, Budget: record.BudgetOf(c.engineBudget()), Fuel: c.engine.Usage().Fuel,
		Suspends: errors.Is(err, engine.ErrSuspended), Resumes: kind != firstEntry, Abandons: kind == abandonment,
	}
	if run.Suspends || run.Resumes {
		run.Call = c.number
	}
	if !run.Suspends {
		run.Error = record.Describe(err)
		run.Late = run.Resumes && c.engine.Late() && c.instance.engine.Load().Err() == nil
	}
	if n := c.nested; n != nil && err != nil && c.engine.FailedInNested() {
		run.Nested = &record.Nested{Number: c.nests, Budget: record.BudgetOf(n.engineBudget()), Fuel: n.engine.Usage().Fuel}
	}
	return run
}
