package cordon

import (
	"cmp"
	"io"

	"github.com/cordon/cordon/internal/sandbox"
)

// A Recording holds one instance's calls and its bindings' replies, from its
// start. The command "cordon replay" repeats them with no host, to the same
// results, fuel and stack trace.
//
// It holds the package, and all the data that crossed in either direction,
// unredacted: arguments, results, settings, replies and output. Guard it as you
// would that data. It has nothing that the plugin was not given, such as a
// credential or the text of an error that is not public.
type Recording sandbox.Recording

func (r *Recording) inner() *sandbox.Recording { return (*sandbox.Recording)(r) }

// NewRecording returns an empty recording for [WithRecording]. It stops once it
// holds about limit bytes, of at most 1 GiB, and the instance carries on.
func NewRecording(limit int64) *Recording { return (*Recording)(sandbox.NewRecording(limit)) }

// WithRecording records the instance. That makes its calls slower, and changes
// neither their results nor their fuel. A recording serves one instance, and has
// its initialization even if that fails.
func WithRecording(r *Recording) InstanceOption {
	return InstanceOption{func(o *sandbox.InstanceOptions) { o.Recording = cmp.Or(r.inner(), o.Recording) }}
}

// Full reports whether the recording has reached its limit. What the instance
// does from then on cannot be replayed.
func (r *Recording) Full() bool { return r.inner().Full() }

// WriteTo writes the recording as a file, with the calls that have ended so far.
// It may be called at any time, and more than once.
func (r *Recording) WriteTo(w io.Writer) (int64, error) {
	n, err := r.inner().WriteTo(w)
	return n, publish(err)
}
