package record

import (
	"compress/gzip"
	"context"
	"io"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
)

// fuelPerByte bounds the work of recording, which no budget of the plugin's does,
// by the limit on its size. It is more than ordinary values take.
const fuelPerByte = 128

// ModuleVersion returns the version of Cordon that this program was built with, or "".
var ModuleVersion = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == "github.com/cordon/cordon" && m.Replace == nil && strings.HasPrefix(m.Version, "v") {
				return m.Version
			}
		}
	}
	return ""
})

// A Recorder records one instance. [Recorder.Full] and [Recorder.Save] are safe
// for concurrent use; the rest belongs to whoever runs the instance's calls.
type Recorder struct {
	types  Types
	header Header

	room int   // bytes that are left
	work int64 // and fuel

	// The state of the running call.
	run             Run
	steps           []byte
	polls, requests int
	workBefore      int64

	mu   sync.Mutex
	runs []byte // the lines of those that have ended; only ever appended to
	full bool
}

// New returns a recorder of up to limit bytes, and changes the configuration of
// an instance of a package so that the recorder sees what it must.
func New(name string, pkg []byte, types Types, limit int, cfg *engine.Config) *Recorder {
	l := cfg.Limits
	r := &Recorder{
		types: types, room: limit, work: fuelPerByte * int64(limit),
		header: Header{Format: formatName, Version: Version, Cordon: ModuleVersion(), Plugin: name, Memory: l.Memory, CallDepth: l.CallDepth, Goroutines: l.Goroutines, Package: pkg},
	}
	externs := make([]engine.Extern, len(cfg.Externs))
	for i, e := range cfg.Externs {
		externs[i] = r.extern(i, e)
	}
	cfg.Externs, cfg.Arrivals.Seen = externs, r.polled
	if reserve := cfg.Reserve; reserve != nil {
		cfg.Reserve = func(bytes uint64) *diag.Error {
			const numberSize = 12
			err := reserve(bytes)
			if err != nil && r.spend(numberSize) {
				r.run.Refused = append(r.run.Refused, r.requests)
			}
			r.requests++
			return err
		}
	}
	return r
}

func (r *Recorder) extern(index int, e engine.Extern) engine.Extern {
	k := r.types.Kernel
	sig := k.Under(k.Externs[index].Sig)
	if e.Call != nil {
		return engine.Extern{Call: func(run *engine.Run, args, results engine.Addr) error {
			return r.step(run, &Step{Kind: Call, Extern: index}, Tuple{sig.Params, args}, Tuple{sig.Results, results},
				func() error { return e.Call(run, args, results) })
		}}
	}
	return engine.Extern{Prompt: e.Prompt, Start: func(run *engine.Run, args engine.Addr) (func(context.Context) engine.Reply, error) {
		var work func(context.Context) engine.Reply
		err := r.step(run, &Step{Kind: Start, Extern: index}, Tuple{sig.Params, args}, Tuple{}, func() (err error) {
			work, err = e.Start(run, args)
			return err
		})
		return func(ctx context.Context) engine.Reply {
			reply := work(ctx)
			return func(run *engine.Run, results engine.Addr) error {
				return r.step(run, &Step{Kind: Finish, Extern: index}, Tuple{}, Tuple{sig.Results, results},
					func() error { return reply(run, results) })
			}
		}, err
	}}
}

// BudgetOf returns what a recording holds of a budget.
func BudgetOf(b engine.Budget) Budget { return Budget{b.Fuel, b.HostCalls, b.Allocated} }

// Begin starts an entry of the instance.
func (r *Recorder) Begin() { r.run, r.polls, r.requests, r.workBefore = Run{}, 0, 0, r.work }

// Exchange returns the exchange to use in place of x, for a call of an export.
func (r *Recorder) Exchange(export int, x engine.Exchange) engine.Exchange {
	k := r.types.Kernel
	return exchange{r, x, k.Under(k.Funcs[k.Exports[export].Func].Sig)}
}

type exchange struct {
	r     *Recorder
	inner engine.Exchange
	sig   *ir.Type
}

func (x exchange) Put(run *engine.Run, args engine.Addr) error {
	return x.r.step(run, &Step{Kind: Put}, Tuple{}, Tuple{x.sig.Params, args}, func() error { return x.inner.Put(run, args) })
}

func (x exchange) Take(run *engine.Run, results engine.Addr) error {
	r, s := x.r, &Step{Kind: Take}
	return r.step(run, s, Tuple{}, Tuple{}, func() error {
		err := x.inner.Take(run, results)
		// Results that the host did not take were not paid for, and the instance may live to return more.
		if err == nil {
			r.show(run, s, Tuple{x.sig.Results, results})
		}
		return err
	})
}

// step records the host's turn, in which do reads one tuple and writes another.
func (r *Recorder) step(run *engine.Run, s *Step, read, written Tuple, do func() error) error {
	r.show(run, s, read)
	if r.room < 0 {
		return do()
	}
	// A limit leaves by a panic.
	s.Failed = true
	defer func(before int64) {
		s.Fuel = before - run.Fuel()
		r.add(s)
	}(run.Fuel())
	collections := run.Collections()
	err := do()
	if err != nil {
		written = Tuple{} // but what it allocated may stay in a living heap
	}
	r.aside(run, func() (ok bool) {
		s.Written, ok = r.types.encode(run, written, r.room)
		return ok
	})
	s.Failed, s.Collect = err != nil, run.Collections() > collections
	return err
}

func (r *Recorder) show(run *engine.Run, s *Step, read Tuple) {
	r.aside(run, func() (ok bool) {
		s.Read, ok = r.types.Show(run, read, int64(r.room))
		return ok
	})
}

// aside does work outside the run's budget, and that says whether its result fits.
func (r *Recorder) aside(run *engine.Run, work func() (fits bool)) {
	if r.room < 0 {
		return
	}
	var fits bool
	spent, _ := run.Aside(r.work, func() { fits = work() })
	r.work -= spent
	if !fits {
		r.room = -1
	}
}

func (r *Recorder) polled(ticket int64) {
	r.polls++
	if ticket != 0 {
		r.add(&Step{Kind: Arrive, Ticket: ticket, Poll: int64(r.polls)})
	}
}

// spend reports whether more bytes fit. Once any do not, none will.
func (r *Recorder) spend(bytes int) bool {
	r.room = max(r.room-bytes, -1)
	return r.room >= 0
}

func (r *Recorder) add(s *Step) {
	if r.room < 0 {
		return
	}
	line, err := appendLine(nil, s)
	if err != nil {
		r.room = -1
	} else if r.spend(len(line)) {
		r.steps = append(r.steps, line...)
		r.run.Steps++
	}
}

// End completes an entry with what is known of it outside, and returns the fuel that recording it took.
func (r *Recorder) End(run Run) (work int64) {
	const fuelPerStep = 2000 // for its line
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.full {
		return 0
	}
	run.Steps, run.Refused, run.Cut = r.run.Steps, r.run.Refused, r.room < 0
	work = r.workBefore - r.work + fuelPerStep*int64(run.Steps+1) + int64(len(r.steps))
	// The line may overshoot, since it is what says how the steps before it ended.
	line, _ := appendLine(nil, &run) // it has only numbers and strings
	r.runs = append(append(r.runs, line...), r.steps...)
	r.steps, r.full = nil, !r.spend(len(line))
	return work
}

// Full reports whether the limit was reached.
func (r *Recorder) Full() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.full
}

// Save writes the file, with the runs that have ended.
func (r *Recorder) Save(w io.Writer) error {
	r.mu.Lock()
	header, runs := r.header, r.runs
	header.Full = r.full
	r.mu.Unlock()

	first, _ := appendLine(nil, &header) // it has only numbers, strings and bytes
	zip := gzip.NewWriter(w)
	// Close repeats any error of these.
	_, _ = zip.Write(first)
	_, _ = zip.Write(runs)
	return zip.Close()
}
