package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/record"
)

// This file plays the host's part, one step at a time.

// externs returns the running kernel's, answered from the recording.
func (p *player) externs() (externs []engine.Extern) {
	for i := range p.Kernel.Externs {
		e := &p.Kernel.Externs[i]
		sig := p.Kernel.Under(e.Sig)
		externs = append(externs, engine.Extern{
			Call: func(run *engine.Run, args, results engine.Addr) error {
				given := record.Tuple{Types: sig.Params, Addr: args}
				if e.ID == consoleID && p.changed && (p.next == nil || !p.prints(p.next)) {
					p.print(run, given)
					return nil
				}
				asked := p.asked(run, given)
				step := p.expect(run, record.Call, e, asked)
				if e.ID == consoleID && !step.Failed {
					p.print(run, given)
				}
				p.reply(run, step, e, asked.displayed, results)
				return nil
			},
			Start: func(run *engine.Run, args engine.Addr) (func(context.Context) engine.Reply, error) {
				asked := p.asked(run, record.Tuple{Types: sig.Params, Addr: args})
				if step := p.expect(run, record.Start, e, asked); !p.apply(run, step, record.Tuple{}) {
					run.Stop(p.failure())
				}
				return func(context.Context) engine.Reply {
					return func(run *engine.Run, results engine.Addr) error {
						p.reply(run, p.expect(run, record.Finish, e, request{}), e, asked.displayed, results)
						return nil
					}
				}, nil
			},
		})
	}
	return externs
}

// show returns values as a recording has them, at no cost to the plugin.
func (p *player) show(run *engine.Run, t record.Tuple) (values []json.RawMessage) {
	run.Aside(math.MaxInt64, func() { values, _ = p.Show(run, t, record.MaxSize) })
	return values
}

// display returns values for people to read, at no cost to the plugin.
func (p *player) display(run *engine.Run, t record.Tuple, limit int64) (values []json.RawMessage) {
	run.Aside(math.MaxInt64, func() { values, _ = p.Display(run, t, limit) })
	return values
}

// A request is a binding's arguments, to compare with the recording and for people to read.
type request struct{ read, displayed []json.RawMessage }

// asked takes a binding's arguments. With no step left they are only for a
// message, and may be what was too large to record.
func (p *player) asked(run *engine.Run, t record.Tuple) request {
	if p.next == nil {
		return request{displayed: p.display(run, t, 64<<10)}
	}
	return request{p.show(run, t), p.display(run, t, record.MaxSize)}
}

// same compares by meaning, since releases of Go escape strings differently.
func same(a, b []json.RawMessage) bool {
	decode := func(text []byte) (v any) {
		dec := json.NewDecoder(bytes.NewReader(text))
		dec.UseNumber()
		_ = dec.Decode(&v) // it has been parsed or made as JSON
		return v
	}
	return slices.EqualFunc(a, b, func(x, y json.RawMessage) bool { return bytes.Equal(x, y) || reflect.DeepEqual(decode(x), decode(y)) })
}

// Spell writes a list of values for people to read, and cuts a long one short.
func Spell(values []json.RawMessage) string {
	const most = 200
	var parts []string
	for _, v := range values {
		parts = append(parts, diag.Clip(string(v), most))
	}
	return strings.Join(parts, ", ")
}

// take returns the next step, or nil, after passing over what another build need not print.
func (p *player) take(run *engine.Run, printing bool) *record.Step {
	for {
		step := p.next
		if err := p.advance(); err != nil {
			run.Stop(err)
		}
		if step == nil || printing || !p.prints(step) {
			return step
		}
	}
}

// expect takes the step for a binding, and ends the call if the recording has another.
func (p *player) expect(run *engine.Run, kind record.Kind, e *ir.Extern, asked request) *record.Step {
	printing := e.ID == consoleID
	step := p.take(run, printing)
	if step == nil || step.Kind != kind || p.recordedID(step) != e.ID || !same(step.Read, asked.read) && !p.prints(step) {
		doing := fmt.Sprintf("calls %s(%s)", e.ID, Spell(asked.displayed))
		if kind == record.Finish {
			doing = "takes a reply of " + e.ID
		}
		run.Stop(p.diverged(run, doing, step))
	}
	if err := p.checkSignature(e.ID, p.recorded.Externs[step.Extern].Sig, e.Sig); err != nil {
		run.Stop(err)
	}
	return step
}

// diverged returns the error for a plugin that does something, where the recording has a step or nil.
func (p *player) diverged(run *engine.Run, doing string, step *record.Step) *diag.Error {
	var instead string
	switch {
	case step == nil && p.run.Cut:
		return errIncomplete()
	case step == nil && exhausted(p.run.Error) && !p.changed:
		return p.failure()
	case step == nil && p.run.Error != nil:
		instead = "had ended with " + string(p.run.Error.Code)
	case step == nil || step.Kind == record.Take:
		instead = "returned"
	case step.Kind == record.Call || step.Kind == record.Start:
		instead = fmt.Sprintf("called %s(%s)", p.recordedID(step), Spell(p.recordedArgs(run, step)))
	default:
		instead = "waited for an async call"
	}
	return diag.Errorf(diag.ReplayDiverged, "%s %s, where the recorded one %s", p.call.Export, doing, instead).
		Fix("a recording has answers only for what was asked; use 'cordon run --stub' to give others")
}

// apply does to the instance what the host did, and reports whether the step succeeded.
func (p *player) apply(run *engine.Run, step *record.Step, written record.Tuple) bool {
	if step.Failed {
		written = record.Tuple{}
	}
	before := run.Fuel()
	if step.Collect && (step.Kind == record.Call || step.Kind == record.Finish) {
		run.Collect()
	}
	if !p.Write(run, written, step.Written) {
		run.Stop(record.Damaged("a value does not suit its type"))
	}
	if step.Collect && step.Kind == record.Put {
		run.Collect()
	}
	owed := max(step.Fuel, 0) - (before - run.Fuel())
	if step.Failed && step.Kind == record.Take {
		owed = min(owed, run.Fuel()) // the export had returned, so the instance lives on
	}
	run.Heap().Charge(owed)
	return !step.Failed
}

func (p *player) reply(run *engine.Run, step *record.Step, e *ir.Extern, args []json.RawMessage, results engine.Addr) {
	written := record.Tuple{Types: p.Kernel.Under(e.Sig).Results, Addr: results}
	if !p.apply(run, step, written) {
		run.Stop(p.failure())
	}
	if p.Trace != nil && e.ID != consoleID {
		call := HostCall{Binding: e.ID, Args: args}
		call.Results, call.Err = p.results(run, written)
		p.Trace(call)
	}
}

// results returns the values of a list of results, or else its error.
func (p *player) results(run *engine.Run, t record.Tuple) (values []json.RawMessage, failure *marshal.Error) {
	n, slot, err := marshal.NewLinker(p.Kernel, p.Layouts).Results(t.Types)
	if err == nil && slot != nil && slot.Failed(run.Heap(), t.Addr) {
		failure = new(marshal.Error)
		run.Aside(math.MaxInt64, func() {
			// One that cannot be read stays empty, and so differs from the recorded one.
			var c marshal.Copier
			c.Begin(run, record.MaxSize)
			*failure, _ = c.LoadError(slot, t.Addr)
		})
		return nil, failure
	}
	return p.display(run, record.Tuple{Types: t.Types[:n], Addr: t.Addr}, record.MaxSize), nil
}

// print passes on what the plugin writes to its console.
func (p *player) print(run *engine.Run, args record.Tuple) {
	values := make([]any, max(len(args.Types), 2))
	run.Aside(math.MaxInt64, func() {
		d := marshal.NewDynamic(p.Kernel, p.Layouts)
		d.Begin(run, record.MaxSize)
		for i, offset := range p.Layouts.Tuple(args.Types).Offsets {
			values[i], _ = d.LoadAny(args.Types[i], args.Addr+offset) // a forged console prints nothing
		}
	})
	w := p.Stderr
	if stream, _ := values[0].(int); stream == 1 {
		w = p.Stdout
	}
	text, _ := values[1].(string)
	_, _ = io.WriteString(w, text) // as the host's console does
}

// arrival gives the kernel each completed async call when the recorded one got it.
func (p *player) arrival(run *engine.Run, waits bool) int64 {
	p.polls++
	if p.next == nil && p.run.Cut {
		run.Stop(errIncomplete())
	}
	if !waits && (p.next == nil || p.next.Kind != record.Arrive || p.next.Poll > int64(p.polls)) {
		return 0
	}
	step := p.take(run, false)
	if step == nil || step.Kind != record.Arrive {
		run.Stop(p.diverged(run, "waits for an async call", step))
	}
	return step.Ticket
}

// reserve refuses memory where a server did.
func (p *player) reserve(uint64) *diag.Error {
	_, refused := slices.BinarySearch(p.run.Refused, p.requests)
	p.requests++
	if refused && !p.changed {
		return diag.Errorf(diag.ServerMemory, "the server had no memory to spare")
	}
	return nil
}

// An exchange gives a call its recorded arguments, and compares its results.
type exchange struct {
	*player
	sig *ir.Type
}

func (x exchange) Put(run *engine.Run, args engine.Addr) error {
	step := x.take(run, false)
	if step == nil || step.Kind != record.Put {
		return x.diverged(run, "begins", step)
	}
	written := record.Tuple{Types: x.sig.Params, Addr: args}
	if !x.apply(run, step, written) {
		return x.failure()
	}
	x.call.Args = x.display(run, written, record.MaxSize)
	return nil
}

func (x exchange) Take(run *engine.Run, results engine.Addr) error {
	read := record.Tuple{Types: x.sig.Results, Addr: results}
	if f := x.run.Error; f != nil && f.Code != diag.KernelError && !x.changed {
		// The results did not cross, and may be too large to look at.
		if x.next == nil && x.run.Cut {
			return errIncomplete()
		}
		if x.next != nil && x.next.Kind == record.Take {
			x.apply(run, x.take(run, true), record.Tuple{})
			return x.failure()
		}
	}
	values, returned := x.results(run, read)
	for x.next != nil && x.prints(x.next) {
		x.take(run, true)
	}
	if step := x.next; step != nil && step.Kind == record.Take {
		x.take(run, true)
		switch ok := x.apply(run, step, record.Tuple{}); {
		case !ok && step.Read == nil: // the run's error says how it should end
		case !same(step.Read, x.show(run, read)):
			x.call.Difference = "the results " + Spell(x.respell(run, x.recordedResults(x.run.Export), step.Read[:min(len(step.Read), max(len(values), 1))]))
		case !ok && returned == nil:
			return x.failure()
		}
	}
	if returned != nil {
		return diag.Errorf(diag.KernelError, "%s", diag.Clip(returned.Message, diag.MaxText))
	}
	x.call.Results = values
	return nil
}
