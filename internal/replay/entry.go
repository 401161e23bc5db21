package replay

import (
	"errors"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/record"
)

// play repeats an entry. If that ends a run, the outcome is in p.call. The error is for a replay that cannot go on.
func (p *player) play(run *record.Run, number int) (ended bool, _ error) {
	p.run, p.left, p.polls, p.requests, p.nests = run, run.Steps, 0, 0, 0
	if err := p.advance(); err != nil {
		return false, err
	}
	again, refusal := p.prepare(number)
	if refusal != nil {
		return false, refusal
	}
	p.call.RecordedFuel = run.Fuel
	err := p.enter(again)
	suspended := errors.Is(err, engine.ErrSuspended)
	switch {
	case suspended && run.Suspends:
		p.suspended[run.Call] = suspension{p.call, again}
		return false, p.skipRest()
	case suspended && run.Cut:
		return false, errIncomplete()
	case suspended && exhausted(run.Error) && !p.changed:
		p.instance.Close()
		err = p.failure()
	case suspended:
		return false, p.divergedAt("waits", "ended")
	case run.Suspends && p.instance.Err() == nil:
		return false, p.divergedAt("ends", "waited")
	}
	e, _ := errors.AsType[*diag.Error](err)
	p.call.Fuel, p.call.Err = again.Usage().Fuel, e
	switch {
	case err == nil:
	case e == nil:
		return true, err
	case errors.Is(e, errRecorded):
		if p.instance.Err() == nil && !p.changed {
			p.call.Fuel = run.Fuel // copying was cut short, at a point that values do not show
		}
	case strings.HasPrefix(string(e.Code), "replay."), e.Code == diag.CallCanceled:
		return true, e
	case e.Code == diag.LimitTime && run.Late && p.instance.Err() == nil:
		p.call.Err = p.failure()
	case e.Code == diag.LimitTime:
		return true, e.Fix("raise --timeout")
	case e.Code == diag.LimitFuel && p.stopsByFuel():
		stopped := p.failure()
		stopped.Stack = e.Stack
		p.call.Fuel, p.call.Err = run.Fuel, stopped
	}
	p.compareErrors()
	return true, p.skipRest()
}

// prepare sets p.call for the entry, and returns the engine's run.
func (p *player) prepare(number int) (*engine.Run, error) {
	run := p.run
	fuel := p.fuel(run.Budget, run.Fuel, run.Nested == nil)
	if run.Resumes {
		s, ok := p.suspended[run.Call]
		if !ok {
			return nil, record.Damaged("a call goes on that was not waiting")
		}
		delete(p.suspended, run.Call)
		p.call = s.call
		s.run.Revise(engine.Budget{Fuel: fuel, HostCalls: run.Budget.HostCalls, Allocated: run.Budget.Allocated}, run.Late)
		return s.run, nil
	}
	switch run.Export {
	case record.Init:
		p.call = &Call{Export: "init"}
	case record.Background:
		p.call = &Call{Export: "background"}
	default:
		export, mismatch := p.export(run.Export)
		if mismatch != nil {
			return nil, mismatch
		}
		p.call = &Call{Number: number, Export: p.Kernel.Exports[export].FullName(), export: export}
	}
	return p.newRun(run.Budget, fuel), nil
}

func (p *player) newRun(b record.Budget, fuel int64) *engine.Run {
	return engine.NewRun(p.ctx, engine.Budget{Fuel: fuel, Time: p.Timeout, HostCalls: b.HostCalls, Allocated: b.Allocated})
}

func (p *player) enter(again *engine.Run) error {
	switch run := p.run; {
	case run.Resumes && run.Abandons:
		return p.instance.Abandon(again)
	case run.Resumes:
		return p.instance.Resume(again)
	case run.Export == record.Background:
		return p.instance.Background(again)
	case run.Export == record.Init:
		_, err := p.instance.Init(again)
		return err
	}
	export := p.call.export
	return p.instance.Call(again, export, exchange{p, p.Kernel.Under(p.Kernel.Funcs[p.Kernel.Exports[export].Func].Sig)})
}

func (p *player) divergedAt(doing, instead string) error {
	return diag.Errorf(diag.ReplayDiverged, "%s %s, where the recorded one %s", p.call.Export, doing, instead).
		Fix("calls that overlap replay only on a build that waits at the same places")
}

// Nest implements [engine.Nester].
func (p *player) Nest(*engine.Run) *engine.Run {
	p.nests++
	if n := p.run.Nested; n != nil && n.Number == p.nests {
		return p.newRun(n.Budget, p.fuel(n.Budget, n.Fuel, true))
	}
	return p.newRun(unlimited, unlimited.Fuel)
}

// Unnest implements [engine.Nester].
func (*player) Unnest(*engine.Run) {}
