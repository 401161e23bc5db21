package cordon

import (
	"bytes"
	"io"
	"sync/atomic"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/record"
)

// A Recording holds one instance's calls and its bindings' replies, from its
// start. The command "cordon replay" repeats them with no host, to the same
// results, fuel and stack trace.
//
// It holds the package, and all the data that crossed in either direction,
// unredacted: arguments, results, settings, replies and output. Guard it as you
// would that data. It has nothing that the plugin was not given, such as a
// credential or the text of an error that is not public.
type Recording struct {
	limit    int64
	taken    atomic.Bool
	recorder atomic.Pointer[record.Recorder]
}

// NewRecording returns an empty recording for [WithRecording]. It stops once it
// holds about limit bytes, of at most 1 GiB, and the instance carries on.
func NewRecording(limit int64) *Recording { return &Recording{limit: limit} }

// WithRecording records the instance. That makes its calls slower, and changes
// neither their results nor their fuel. A recording serves one instance, and has
// its initialization even if that fails.
func WithRecording(r *Recording) InstanceOption { return InstanceOption{recording: r} }

func checkRecordingLimit(limit int64) error {
	return checkOption(limit > 0 && limit <= record.MaxSize, "a recording needs a limit from 1 byte to %s, not %d", bytesize.Format(record.MaxSize), limit)
}

// attach makes the recorder for an instance that will have a configuration.
func (r *Recording) attach(p *Plugin, config *engine.Config) (*record.Recorder, error) {
	if err := checkRecordingLimit(r.limit); err != nil {
		return nil, err
	}
	if r.taken.Swap(true) {
		return nil, diag.Errorf(ErrHostConfig, "the recording belongs to another instance").Fix("give each instance its own, from NewRecording")
	}
	c := p.code
	recorder := record.New(p.name, c.file, record.Types{Kernel: c.kernel, Layouts: c.layouts}, int(r.limit), config)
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
		return 0, diag.Errorf(ErrHostConfig, "the recording has no instance").Fix("give it to NewInstance, with WithRecording")
	}
	var file bytes.Buffer
	if err := recorder.Save(&file); err != nil {
		return 0, err
	}
	return file.WriteTo(w)
}
