package engine

import "time"

// A Nester gives the runs for background work that goes on within a call, which
// is not concurrent and so cannot return to the host while it waits. Such a run
// lasts until the kernel has nothing to do, or the call ends.
type Nester interface {
	// Nest returns a new run. It must not call the host's own code.
	Nest(call *Run) *Run
	// Unnest is told that the run has ended while the call goes on. It is called where a plain extern would be.
	Unnest(call *Run)
}

// nesting is a call's part in background work. The clock of each run stands while the other is charged.
type nesting struct {
	nested *Run // nil unless one lasts
	// switched is when the charged run last changed, and credit what the call's clock has stood for.
	switched       time.Time
	credit         time.Duration
	failedInNested bool
}

func (n *nesting) hasNested() bool { return !n.switched.IsZero() }

// InNested reports whether the call's nested run is being charged. It is for code that the kernel waits for.
func (r *Run) InNested() bool { return r.nested != nil && r.in.run == r.nested }

// FailedInNested reports whether the instance was finished while the call's nested run was being charged.
func (r *Run) FailedInNested() bool { return r.failedInNested }

func (op hostOp) own() {
	const cost = 128
	in, call := op.in, op.in.entered
	op.heap.Charge(cost)
	if call.isBackground || call.overlap != nil || in.p.scheduler < 0 {
		op.misuse("only a call that is not concurrent has background work within it")
	}
	toBackground := op.heap.Load(op.args, 1) != 0
	if in.cfg.Nester == nil || toBackground == (in.run != call) {
		return
	}
	in.run.checkBudget()
	at := time.Now()
	if toBackground {
		call.nest(at)
	} else {
		// Background work that renews itself must not keep a call for ever.
		stood := min(at.Sub(call.switched), max(call.nested.budget.Time-call.credit, 0))
		call.started, call.credit = call.started.Add(stood), call.credit+stood
		in.charge(call)
	}
	call.switched = at
	in.run.Check()
}

func (r *Run) nest(at time.Time) {
	const cost = 2000
	in := r.in
	r.startClock()
	if r.nested != nil {
		r.nested.started = r.nested.started.Add(at.Sub(r.switched))
		in.charge(r.nested)
		return
	}
	n := in.cfg.Nester.Nest(r)
	n.in, n.isBackground, n.reserve, n.started, n.profile = in, true, max(n.budget.Fuel, 0), at, r.profile
	r.nested = n
	in.charge(n)
	in.heap.Charge(cost)
}

// charge changes the run that pays.
func (in *Instance) charge(r *Run) {
	pr := in.entered.profile
	if pr != nil {
		pr.reach(pr.used(in.heap.Fuel))
	}
	in.run.detach()
	r.attach()
	if pr != nil {
		pr.seen = pr.used(in.heap.Fuel)
	}
}

// unnest ends the entered call's nested run, if it has one.
func (op hostOp) unnest() {
	call := op.in.entered
	if call.nested == nil {
		return
	}
	call.nested.release()
	call.nested = nil
	op.callHost(func(op hostOp) { op.in.cfg.Nester.Unnest(op.in.entered) })
}
