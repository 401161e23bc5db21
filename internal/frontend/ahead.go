package frontend

import (
	"sync"

	"golang.org/x/tools/go/ssa"
)

// A preparer builds and reorders functions on another processor while they wait to be translated.
// That numbers nothing, so the kernel does not depend on who does it, or when.
type preparer struct {
	// jobs has what prepares a function, or waits for that. It repeats a panic for each caller.
	jobs map[*ssa.Function]func() *ssa.Function
	work chan func() *ssa.Function // nil unless the helper is running
}

// start starts the helper. stop waits for it to end.
func (p *preparer) start() (stop func()) {
	const backlog = 1 << 12
	work := make(chan func() *ssa.Function, backlog)
	var helper sync.WaitGroup
	helper.Go(func() {
		defer func() { _ = recover() }() // the translator meets it again, and knows where
		for job := range work {
			job()
		}
	})
	p.work = work
	return func() {
		p.work = nil
		close(work)
		helper.Wait()
	}
}

// job returns the only way to the instructions of fn. build gives fn, or its twin, with a body.
func (p *preparer) job(fn *ssa.Function, build func() *ssa.Function) func() *ssa.Function {
	if p.jobs == nil {
		p.jobs = map[*ssa.Function]func() *ssa.Function{}
	}
	if p.jobs[fn] == nil {
		p.jobs[fn] = sync.OnceValue(func() *ssa.Function {
			built := build()
			reorder(built)
			return built
		})
	}
	return p.jobs[fn]
}

// soon is job, and offers that to the helper.
func (p *preparer) soon(fn *ssa.Function, build func() *ssa.Function) func() *ssa.Function {
	job := p.job(fn, build)
	select {
	case p.work <- job:
	default:
	}
	return job
}
