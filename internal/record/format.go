// Package record writes down all that reaches an instance from outside, so that
// package replay can repeat its calls without the host.
//
// A [Recorder] stands between the engine and the host's externs and exchanges. A
// file is lines of JSON, compressed with gzip: a [Header], then each [Run]
// followed by its [Step] lines. It holds values, and no addresses or layouts, so
// it outlives the back end that made it. A reader ignores keys that it does not know.
//
// What a plugin passes to the host is untrusted, and so is a file that is read.
package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

const (
	// Version is that of the format which a Recorder writes.
	Version    = 2
	formatName = "cordon-recording"

	// MaxSize is the highest limit that a recording can have.
	MaxSize = 1 << 30
	// maxFileSize also has room for the package, and for the end of a run that overshoots.
	maxFileSize = MaxSize + 2*ir.MaxPackageSize + 16*maxText
)

// A Header says what was recorded.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Cordon is the host's version of this module, or empty if its build does not say.
	Cordon string `json:"cordon,omitempty"`
	Plugin string `json:"plugin"` // its name on the host
	// Full says that the limit was reached, so the instance may have done more.
	Full bool `json:"full,omitempty"`

	Memory     uint64 `json:"memory"`
	CallDepth  int    `json:"callDepth"`
	Goroutines int    `json:"goroutines"`
	Package    []byte `json:"package"`
}

// These stand where an export's index is expected.
const (
	Init       = -1
	Background = -2
	// Compaction is a collection that a server forced between two runs.
	Compaction = -3
)

// A Run is one entry of the instance: for a call of an export, for initialization or
// for background work. An instance that started from an image has none for Init.
// A concurrent call has one for each time that it went on, among those of other runs.
type Run struct {
	Export int `json:"export"` // an index of the package's exports, or one of the above
	// Call identifies a concurrent call that was suspended, in each of its entries.
	Call uint64 `json:"call,omitempty"`
	// Resumes marks an entry after the first, and Suspends one that is not the last.
	Resumes  bool `json:"resumes,omitempty"`
	Suspends bool `json:"suspends,omitempty"`
	// Late says that the call ended after its time, and Abandons that it did not even return.
	Late     bool `json:"late,omitempty"`
	Abandons bool `json:"abandons,omitempty"`
	// Nested is set if the error came in background work that went on within the run.
	Nested *Nested `json:"nested,omitempty"`

	Budget Budget `json:"budget"`
	Steps  int    `json:"steps,omitempty"` // how many follow
	// Refused numbers the run's requests for more memory that a server refused, from 0.
	Refused []int `json:"refused,omitempty"`
	// Evicted says that a server finished the instance meanwhile, to make room for another.
	Evicted bool `json:"evicted,omitempty"`
	// Cut says that the recording became full in this run. It then lacks steps.
	Cut bool `json:"cut,omitempty"`

	Fuel  int64    `json:"fuel"` // of this entry and the call's earlier ones
	Error *Failure `json:"error,omitempty"`
}

// Nested describes the last of the background runs within an entry.
type Nested struct {
	Number int    `json:"number"` // from 1
	Budget Budget `json:"budget"`
	Fuel   int64  `json:"fuel"`
}

// A Budget is what a run could use, apart from time.
type Budget struct {
	Fuel      int64 `json:"fuel"`
	HostCalls int64 `json:"hostCalls"`
	Allocated int64 `json:"allocated"`
}

// A Kind says what a step is.
type Kind string

// The kinds of step.
const (
	Put    Kind = "put"    // the host gives a call its arguments
	Take   Kind = "take"   // and takes its results
	Call   Kind = "call"   // the plugin calls a plain binding
	Start  Kind = "start"  // or starts an async one,
	Arrive Kind = "arrive" // learns that one has completed,
	Finish Kind = "finish" // and takes its reply
)

// A Step is one turn of the host's within a run.
type Step struct {
	Kind   Kind `json:"kind"`
	Extern int  `json:"extern,omitempty"` // an index of the package's externs
	// Read is the values that the plugin passed. A replay only compares them.
	// A Take that failed has none.
	Read []json.RawMessage `json:"read,omitempty"`
	// Written is the values that the host gave it, bit for bit and in the order that
	// it allocated them, since the heap's layout decides the fuel of later collections.
	Written Values `json:"written,omitzero"`
	// Fuel is all that the step took, for copying, the binding's cost and collection.
	Fuel int64 `json:"fuel,omitempty"`
	// Collect says that garbage was collected: after the values of a Put were written, and before those of a reply.
	Collect bool `json:"collect,omitempty"`
	// Failed says that the run's error ended the step.
	Failed bool `json:"failed,omitempty"`

	// Ticket is the call that arrived, or other news, when the run asked for the Poll-th time.
	Ticket int64 `json:"ticket,omitempty"`
	Poll   int64 `json:"poll,omitempty"`
}

// appendLine appends a Header, a Run or a Step.
func appendLine[T Header | Run | Step](b []byte, v *T) ([]byte, error) {
	buf := bytes.NewBuffer(b)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return buf.Bytes(), err
}

// A Reader gives the lines of a file in order. Its errors are a *diag.Error.
type Reader struct {
	Header Header
	rest   []byte
}

// Open checks that a file is an intact recording.
func Open(file []byte) (*Reader, error) {
	unzip, err := gzip.NewReader(bytes.NewReader(file))
	switch {
	case errors.Is(err, io.EOF):
		return nil, diag.Errorf(diag.ReplayFormat, "the recording is empty").Fix("have the host write it again")
	case errors.Is(err, gzip.ErrHeader):
		return nil, errForeign()
	case err != nil:
		return nil, Damaged(err.Error())
	}
	data, err := io.ReadAll(io.LimitReader(unzip, maxFileSize+1))
	if err != nil {
		return nil, Damaged(err.Error())
	}
	if len(data) > maxFileSize {
		return nil, Damaged("it is larger than any recording")
	}
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	r := &Reader{rest: rest}
	// A later version may give the other fields other types.
	switch err := json.Unmarshal(first, &r.Header); {
	case r.Header.Format != formatName:
		return nil, errForeign()
	case r.Header.Version > Version:
		return nil, diag.Errorf(diag.ReplayFormat, "the recording has format version %d, which is newer than this Cordon's %d", r.Header.Version, Version).
			Fix("install a later cordon command")
	case err != nil:
		return nil, Damaged(err.Error())
	}
	return r, nil
}

func errForeign() error {
	return diag.Errorf(diag.ReplayFormat, "not a Cordon recording").Fix("give a file that Recording.WriteTo or 'cordon run --record' wrote")
}

// Damaged returns the error for a file that no Recorder wrote as it is.
func Damaged(why string) *diag.Error {
	return diag.Errorf(diag.ReplayFormat, "the recording is damaged: %s", why).Fix("copy it again, as a binary file")
}

// More reports whether any line is left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Next reads the next line.
func Next[T Run | Step](r *Reader) (*T, *diag.Error) {
	var line []byte
	line, r.rest, _ = bytes.Cut(r.rest, []byte("\n"))
	v := new(T)
	if err := json.Unmarshal(line, v); err != nil {
		return nil, Damaged(err.Error())
	}
	return v, nil
}
