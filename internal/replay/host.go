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
			Call: func(m *engine.Memory, args, results engine.Addr) error {
				given := record.Tuple{Types: sig.Params, Addr: args}
				if e.ID == consoleID && p.changed && (p.next == nil || !p.prints(p.next)) {
					p.print(m, given)
					return nil
				}
				asked := p.asked(m, given)
				step := p.expect(m, record.Call, e, asked)
				if e.ID == consoleID && !step.Failed {
					p.print(m, given)
				}
				p.reply(m, step, e, asked.displayed, results)
				return nil
			},
			Start: func(m *engine.Memory, args engine.Addr) (func(context.Context) engine.Reply, error) {
				asked := p.asked(m, record.Tuple{Types: sig.Params, Addr: args})
				if step := p.expect(m, record.Start, e, asked); !p.apply(m, step, record.Tuple{}) {
					m.Stop(p.failure())
				}
				return func(context.Context) engine.Reply {
					return func(m *engine.Memory, results engine.Addr) error {
						p.reply(m, p.expect(m, record.Finish, e, request{}), e, asked.displayed, results)
						return nil
					}
				}, nil
			},
		})
	}
	return externs
}

// show returns values as a recording has them, at no cost to the plugin.
func (p *player) show(m *engine.Memory, t record.Tuple) (values []json.RawMessage) {
	m.Aside(math.MaxInt64, func() { values, _ = p.Show(m, t, record.MaxSize) })
	return values
}

// display returns values for people to read, at no cost to the plugin.
func (p *player) display(m *engine.Memory, t record.Tuple, limit int64) (values []json.RawMessage) {
	m.Aside(math.MaxInt64, func() { values, _ = p.Display(m, t, limit) })
	return values
}

// A request is a binding's arguments, to compare with the recording and for people to read.
type request struct{ read, displayed []json.RawMessage }

// asked takes a binding's arguments. With no step left they are only for a
// message, and may be what was too large to record.
func (p *player) asked(m *engine.Memory, t record.Tuple) request {
	if p.next == nil {
		return request{displayed: p.display(m, t, 64<<10)}
	}
	return request{p.show(m, t), p.display(m, t, record.MaxSize)}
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
func (p *player) take(m *engine.Memory, printing bool) *record.Step {
	for {
		step := p.next
		if err := p.advance(); err != nil {
			m.Stop(err)
		}
		if step == nil || printing || !p.prints(step) {
			return step
		}
	}
}

// expect takes the step for a binding, and ends the call if the recording has another.
func (p *player) expect(m *engine.Memory, kind record.Kind, e *ir.Extern, asked request) *record.Step {
	printing := e.ID == consoleID
	step := p.take(m, printing)
	if step == nil || step.Kind != kind || p.recordedID(step) != e.ID || !same(step.Read, asked.read) && !p.prints(step) {
		doing := fmt.Sprintf("calls %s(%s)", e.ID, Spell(asked.displayed))
		if kind == record.Finish {
			doing = "takes a reply of " + e.ID
		}
		m.Stop(p.diverged(m, doing, step))
	}
	if err := p.checkSignature(e.ID, p.recorded.Externs[step.Extern].Sig, e.Sig); err != nil {
		m.Stop(err)
	}
	return step
}

// diverged returns the error for a plugin that does something, where the recording has a step or nil.
func (p *player) diverged(m *engine.Memory, doing string, step *record.Step) *diag.Error {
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
		instead = fmt.Sprintf("called %s(%s)", p.recordedID(step), Spell(p.recordedArgs(m, step)))
	default:
		instead = "waited for an async call"
	}
	return diag.Errorf(diag.ReplayDiverged, "%s %s, where the recorded one %s", p.call.Export, doing, instead).
		Fix("a recording has answers only for what was asked; use 'cordon run --stub' to give others")
}

// apply does to the instance what the host did, and reports whether the step succeeded.
func (p *player) apply(m *engine.Memory, step *record.Step, written record.Tuple) bool {
	if step.Failed {
		written = record.Tuple{}
	}
	before := m.Fuel()
	if !p.Write(m, written, step.Written) {
		m.Stop(record.Damaged("a value does not suit its type"))
	}
	if step.Collect && step.Kind == record.Put {
		m.Collect()
	}
	owed := max(step.Fuel, 0) - (before - m.Fuel())
	if step.Failed && step.Kind == record.Take {
		owed = min(owed, m.Fuel()) // the export had returned, so the instance lives on
	}
	m.Charge(owed)
	return !step.Failed
}

func (p *player) reply(m *engine.Memory, step *record.Step, e *ir.Extern, args []json.RawMessage, results engine.Addr) {
	written := record.Tuple{Types: p.Kernel.Under(e.Sig).Results, Addr: results}
	if !p.apply(m, step, written) {
		m.Stop(p.failure())
	}
	if p.Trace != nil && e.ID != consoleID {
		call := HostCall{Binding: e.ID, Args: args}
		call.Results, call.Err = p.results(m, written)
		p.Trace(call)
	}
}

// results returns the values of a list of results, or else its error.
func (p *player) results(m *engine.Memory, t record.Tuple) (values []json.RawMessage, failure *marshal.Error) {
	n, slot, err := marshal.NewLinker(p.Kernel, p.Layouts).Results(t.Types)
	if err == nil && slot != nil && slot.Failed(m, t.Addr) {
		failure = new(marshal.Error)
		m.Aside(math.MaxInt64, func() {
			// One that cannot be read stays empty, and so differs from the recorded one.
			*failure, _ = (&marshal.Copier{Mem: m, Limit: record.MaxSize}).LoadError(slot, t.Addr)
		})
		return nil, failure
	}
	return p.display(m, record.Tuple{Types: t.Types[:n], Addr: t.Addr}, record.MaxSize), nil
}

// print passes on what the plugin writes to its console.
func (p *player) print(m *engine.Memory, args record.Tuple) {
	values := make([]any, max(len(args.Types), 2))
	m.Aside(math.MaxInt64, func() {
		d := marshal.NewDynamic(p.Kernel, p.Layouts)
		d.Copier = marshal.Copier{Mem: m, Limit: record.MaxSize}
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
func (p *player) arrival(m *engine.Memory, waits bool) int64 {
	if p.polls++; p.next == nil && p.run.Cut {
		m.Stop(errIncomplete())
	}
	if !waits && (p.next == nil || p.next.Kind != record.Arrive || p.next.Poll > int64(p.polls)) {
		return 0
	}
	step := p.take(m, false)
	if step == nil || step.Kind != record.Arrive {
		m.Stop(p.diverged(m, "waits for an async call", step))
	}
	return step.Ticket
}

// reserve refuses memory where a server did.
func (p *player) reserve(uint64) *diag.Error {
	_, refused := slices.BinarySearch(p.run.Refused, p.requests)
	if p.requests++; refused && !p.changed {
		return diag.Errorf(diag.ServerMemory, "the server had no memory to spare")
	}
	return nil
}

// An exchange gives a call its recorded arguments, and compares its results.
type exchange struct {
	*player
	sig *ir.Type
}

func (x exchange) Put(m *engine.Memory, args engine.Addr) error {
	step := x.take(m, false)
	if step == nil || step.Kind != record.Put {
		return x.diverged(m, "begins", step)
	}
	written := record.Tuple{Types: x.sig.Params, Addr: args}
	if !x.apply(m, step, written) {
		return x.failure()
	}
	x.call.Args = x.display(m, written, record.MaxSize)
	return nil
}

func (x exchange) Take(m *engine.Memory, results engine.Addr) error {
	read := record.Tuple{Types: x.sig.Results, Addr: results}
	if f := x.run.Error; f != nil && f.Code != diag.KernelError && !x.changed {
		// The results did not cross, and may be too large to look at.
		if x.next == nil && x.run.Cut {
			return errIncomplete()
		}
		if x.next != nil && x.next.Kind == record.Take {
			x.apply(m, x.take(m, true), record.Tuple{})
			return x.failure()
		}
	}
	values, returned := x.results(m, read)
	for x.next != nil && x.prints(x.next) {
		x.take(m, true)
	}
	if step := x.next; step != nil && step.Kind == record.Take {
		x.take(m, true)
		switch ok := x.apply(m, step, record.Tuple{}); {
		case !ok && step.Read == nil: // the run's error says how it should end
		case !same(step.Read, x.show(m, read)):
			x.call.Difference = "the results " + Spell(x.respell(m, x.recordedResults(x.run.Export), step.Read[:min(len(step.Read), max(len(values), 1))]))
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
