// Package replay repeats a recording's calls, with the recording in the place of
// the host. See package record.
//
// The recording is untrusted, as is the package in it. A replay has no bindings,
// so it applies no access rules and no policy.
package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/record"
)

// Options configure [Run].
type Options struct {
	// Package, if not nil, is another build to run in place of the recorded one.
	// Its outcomes may differ, and it may print what it likes.
	Package []byte
	Engine  engine.Options
	// Timeout bounds each call.
	Timeout time.Duration
	// Stdout and Stderr receive what the plugin prints.
	Stdout, Stderr io.Writer
	// Report is told of each call as it ends, and of initialization if that was
	// recorded or fails. Its error ends the replay.
	Report func(*Call) error
	// Trace, if not nil, is told of each call of a binding as its reply is given.
	Trace func(HostCall)
}

// A Call is a run as it was replayed.
type Call struct {
	Number        int // from 1, in the order that calls began; 0 for initialization and background work
	Export        string
	Args, Results []json.RawMessage // less any error
	Err           *diag.Error
	Fuel          int64

	// RecordedFuel is what it took on the host, which may have had another version of Cordon.
	RecordedFuel int64
	// Difference says what the recording has instead, or is empty if the outcome is the same.
	Difference string

	export int // in the running kernel
}

// Failed reports whether the call ended in an error that a command counts as one.
func (c *Call) Failed() bool { return c.Err != nil && !diag.ExitedCleanly(c.Export, c.Err) }

// A HostCall is a call of a binding.
type HostCall struct {
	Binding       string
	Args, Results []json.RawMessage
	Err           *marshal.Error // as the plugin saw it
}

// A player is one replay.
type player struct {
	Options
	*build
	ctx      context.Context
	file     *record.Reader
	instance *engine.Instance

	// The state of the running call.
	run             *record.Run
	call            *Call
	next            *record.Step // nil if none is left
	left            int          // after next
	polls, requests int
	nests           int // the nested runs so far

	suspended map[uint64]suspension // by record.Run.Call
}

// A suspension is a concurrent call between two of its entries.
type suspension struct {
	call *Call
	run  *engine.Run
}

// Run replays a recording. It returns the error of the last call, or one with a
// code of class replay if it could not repeat all of them.
func Run(ctx context.Context, file *record.Reader, opts Options) error {
	b, err := newBuild(file.Header.Package, opts.Package)
	if err != nil {
		return err
	}
	program, err := engine.Compile(ctx, b.Kernel, opts.Engine)
	if err != nil {
		return err
	}
	defer program.Close()
	p := &player{Options: opts, ctx: ctx, build: b, file: file, run: &record.Run{}, suspended: map[uint64]suspension{}}
	h := &file.Header
	config := engine.Config{
		Limits:  engine.Limits{Memory: h.Memory, CallDepth: bounded(h.CallDepth), Goroutines: bounded(h.Goroutines)},
		Externs: p.externs(), Reserve: p.reserve, Nester: p, Arrivals: engine.Arrivals{Choose: p.arrival},
	}
	if p.instance, err = program.NewInstance(config); err != nil {
		return err
	}
	defer p.instance.Close()
	return p.playAll()
}

var unlimited = record.Budget{Fuel: math.MaxInt64, HostCalls: math.MaxInt64, Allocated: math.MaxInt64}

func bounded(n int) int { return min(max(n, 0), math.MaxInt32) }

func (p *player) playAll() error {
	var last *diag.Error
	for first, number := true, 0; p.file.More() && p.instance.Err() == nil; first = false {
		run, err := record.Next[record.Run](p.file)
		switch {
		case err != nil:
			return err
		case run.Export == record.Init && first, run.Export == record.Background, run.Export == record.Compaction && run.Steps == 0:
		case run.Export < 0 || run.Export >= len(p.recorded.Exports):
			return record.Damaged("a call has no export")
		case !run.Resumes:
			number++
		}
		if first && run.Export != record.Init {
			// The instance started from an image of what this leaves.
			if _, err := p.play(&record.Run{Export: record.Init, Budget: unlimited}, 0); err != nil {
				return err
			}
			if p.call.Err != nil {
				return cmp.Or[error](p.conclude(), p.call.Err)
			}
		}
		if run.Export == record.Compaction {
			budget := engine.CompactBudget
			budget.Time = p.Timeout
			if err := p.instance.Compact(engine.NewRun(p.ctx, budget)); err != nil {
				return err
			}
			continue
		}
		if ended, err := p.play(run, number); err != nil {
			return err
		} else if !ended {
			continue
		}
		if err := p.conclude(); err != nil {
			return err
		}
		last = p.call.Err
		if !p.call.Failed() {
			last = nil
		}
	}
	switch {
	case p.file.Header.Full && p.instance.Err() == nil:
		return errIncomplete()
	case last != nil:
		return last
	}
	return nil
}

func errIncomplete() *diag.Error {
	return diag.Errorf(diag.ReplayIncomplete, "the recording reached its limit here, and lacks whatever came later").
		Fix("have the host record with a higher limit, or start instances more often")
}

// conclude reports the call, and returns any reason that the replay must end.
func (p *player) conclude() error {
	switch err := p.Report(p.call); {
	case err != nil:
		return err
	case p.call.Difference != "" && !p.changed:
		return diag.Errorf(diag.ReplayDiverged, "%s ended otherwise than it was recorded", p.call.Export).
			Fix("replay it with the version of Cordon that the host has; if this is that version, please report it")
	}
	return nil
}

// outside lists the failures whose moment was a matter of timing.
var outside = []diag.Code{diag.LimitTime, diag.CallCanceled, diag.CallClosed}

// stopsByFuel reports whether the call is to stop where its fuel says that it was stopped from outside.
func (p *player) stopsByFuel() bool {
	run := p.run
	return !p.changed && !run.Late && run.Error != nil && (slices.Contains(outside, run.Error.Code) || run.Evicted && run.Error.Code == diag.ServerMemory)
}

// fuel returns the bound for a run that had a budget and used some of it. ends says that any error came in that run.
func (p *player) fuel(budget record.Budget, used int64, ends bool) int64 {
	switch run := p.run; {
	case p.next != nil && p.next.Kind == record.Put && p.next.Failed: // the export was not called
	case ends && p.stopsByFuel():
		return max(used, 1) - 1
	case p.changed, ends && run.Error != nil && run.Error.Code == diag.LimitFuel:
		return max(budget.Fuel, 0)
	}
	// Another version of Cordon may charge more for the same work.
	return math.MaxInt64
}

// errRecorded is the cause of a failure that is taken from the recording.
var errRecorded = errors.New("recorded")

// failure returns the error that ended the run on the host.
func (p *player) failure() *diag.Error {
	f := p.run.Error
	if f == nil {
		return record.Damaged("a step failed in a call that did not")
	}
	return &diag.Error{Code: f.Code, Message: f.Message, Remedy: f.Remedy, Cause: errRecorded}
}

// exhausted reports whether a failure depends on what work costs, which versions of Cordon differ in.
func exhausted(f *record.Failure) bool {
	return f != nil && (strings.HasPrefix(string(f.Code), "limit.") || f.Code == diag.ServerMemory || slices.Contains(outside, f.Code))
}

func (p *player) compareErrors() {
	var got *record.Failure
	if p.call.Err != nil {
		got = record.Describe(p.call.Err)
	}
	switch want := p.run.Error; {
	case want == nil && got == nil:
	case want == nil:
		p.call.Difference = "no failure"
	case got == nil || got.Code != want.Code || !sameText(got.Message, want.Message) && !exhausted(want):
		p.call.Difference = string(want.Code) + ": " + want.Message
	case got.Traceback != want.Traceback && want.Traceback != "" && !exhausted(want) && !p.changed:
		p.call.Difference = "the same failure, with another stack"
	}
}

// sameText reports whether a message is the recorded one, or that cut shorter.
func sameText(got, want string) bool {
	start, cut := strings.CutSuffix(got, "...")
	return got == want || cut && strings.HasPrefix(want, start)
}

// skipRest passes over the steps that the call did not get to.
func (p *player) skipRest() error {
	for p.next != nil {
		if kind := p.next.Kind; (kind == record.Call || kind == record.Start) && !p.prints(p.next) && !exhausted(p.run.Error) && p.call.Difference == "" {
			p.call.Difference = "a further call of " + p.recordedID(p.next)
		}
		if err := p.advance(); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) advance() (err *diag.Error) {
	p.next = nil
	if p.left > 0 {
		p.left--
		p.next, err = record.Next[record.Step](p.file)
	}
	return err
}
