package engine

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
)

const (
	// Each of the first exactFuel units is a sample. Later ones stand for about
	// one in samplesPerRun of the fuel so far, so a run needs no foresight of its length.
	exactFuel     = 1 << 17
	samplesPerRun = 1 << 14
	// A sample has this many of the innermost frames, and those of the first segment.
	innerFrames = 128
)

// A Profile records where the fuel goes, over all the calls that a program
// runs. It changes no result and no fuel. The zero Profile is ready for one
// program, whose instances must not run at the same time.
type Profile struct {
	p      *Program
	stacks stackTable

	// clock counts the fuel of all calls. That up to sampled is in stacks, and the next sample ends at next.
	clock, sampled, next int64
	jitter               rand.PCG

	in         *Instance
	where, due backend.Global
	// seen is how much of the running call's fuel is on the clock.
	seen int64
	now  activity
	key  []byte
}

// An activity is what spends fuel. Its place in the kernel is in abi.GlobalWhere.
type activity struct {
	thread *thread
	// work is what the engine does there, if anything, and collecting says that this led to a collection.
	work       work
	collecting bool
}

// A work is an entry of a stack that is no line of the kernel. It is not a abi.ProbeID.
type work uint32

const (
	workArguments work = abi.ProbeMark + iota
	workResults
	workStack
	workAllocate
	workCopy
	workCollect
	workElided
	// workSite is added to the site of an instruction that the engine performs.
	workSite
)

func (pr *Profile) begin(in *Instance) {
	pr.p, pr.in, pr.seen, pr.now = in.p, in, in.run.usage.Fuel, activity{work: workArguments}
	pr.where = in.native.Global(abi.GlobalWhere)
	pr.due = in.native.Global(abi.GlobalDue)
	pr.where.Set(0)
}

// end makes the samples add up to what the call used.
func (pr *Profile) end(used int64) {
	pr.reach(used)
	// Probes count what straight code has yet to pay, and a failure may leave that unpaid.
	pr.clock -= pr.seen - used
	if rest := pr.clock - pr.sampled; rest > 0 {
		pr.stacks.extend(rest)
	} else {
		pr.stacks.retract(-rest)
	}
	pr.sampled, pr.in, pr.now = pr.clock, nil, activity{}
}

// used returns the call's fuel so far, given what is left of the slice.
func (pr *Profile) used(fuel int64) int64 {
	r := pr.in.run
	return r.budget.Fuel - max(fuel+r.reserve, 0)
}

// reach advances the clock, and gives the current activity each sample that ends on the way.
func (pr *Profile) reach(used int64) {
	if used <= pr.seen {
		return
	}
	pr.clock, pr.seen = pr.clock+used-pr.seen, used
	end := pr.sampled
	if end < exactFuel {
		end = min(pr.clock, exactFuel)
		pr.next = end + 1
	}
	for pr.next <= pr.clock && pr.next > end {
		// Samples of one length could keep step with a loop.
		end = pr.next
		pr.next += 1 + int64(pr.jitter.Uint64()%uint64(2*(end/samplesPerRun)))
	}
	if end > pr.sampled {
		pr.stacks.add(pr.walk(), end-pr.sampled)
		pr.sampled = end
	}
}

// turn ends the current activity, and returns it.
func (pr *Profile) turn(to activity) (from activity) {
	pr.reach(pr.used(pr.in.heap.Fuel))
	from, pr.now = pr.now, to
	return from
}

// resume turns to a thread's own code, at a value of abi.GlobalWhere.
func (pr *Profile) resume(t *thread, where uint64) {
	pr.turn(activity{thread: t})
	pr.where.Set(where)
	pr.arm()
}

// arm makes the probes call at the end of the next sample.
func (pr *Profile) arm() {
	r := pr.in.run
	due := r.budget.Fuel - r.reserve - pr.seen - (pr.next - pr.clock)
	pr.due.Set(uint64(uint32(max(due, math.MinInt32))))
}

// returned notes that a thread has left the kernel. All that can follow the main one is the results.
func (pr *Profile) returned() {
	pr.turn(activity{work: workResults})
	pr.where.Set(0)
}

// profiledImports is imports, with each one's work as an activity of its own.
type profiledImports struct {
	imports imports
	pr      *Profile
}

// begin turns to an import's work, and returns where the kernel was.
func (p *profiledImports) begin(fuel int32, w work) (where uint64) {
	t := p.imports.t
	where, t.heap.Fuel = p.pr.where.Get(), int64(fuel)
	p.pr.turn(activity{thread: t, work: w})
	return where
}

func (p *profiledImports) end(where uint64) { p.pr.resume(p.imports.t, where) }

func (p *profiledImports) Refuel(fuel int32, site abi.SiteID) int32 {
	if site == abi.SiteProbe {
		p.pr.reach(p.pr.used(int64(fuel)))
		p.pr.arm()
		return fuel
	}
	where := p.begin(fuel, 0)
	fuel = p.imports.Refuel(fuel, site)
	p.end(where)
	return fuel
}

func (p *profiledImports) Stack(fuel int32, stack uint64, weight uint32, site abi.SiteID) (int32, uint64) {
	where := p.begin(fuel, workStack)
	fuel, stack = p.imports.Stack(fuel, stack, weight, site)
	p.end(where)
	return fuel, stack
}

func (p *profiledImports) Alloc(fuel int32, stack, bytes uint64, shape abi.Shape) (int32, Addr) {
	where := p.begin(fuel, workAllocate)
	fuel, object := p.imports.Alloc(fuel, stack, bytes, shape)
	p.end(where)
	return fuel, object
}

func (p *profiledImports) Bulk(fuel int32, dst, src Addr, bytes uint32) int32 {
	where := p.begin(fuel, workCopy)
	fuel = p.imports.Bulk(fuel, dst, src, bytes)
	p.end(where)
	return fuel
}

func (p *profiledImports) Host(fuel int32, stack uint64, site abi.SiteID, args, results Addr) int32 {
	where := p.begin(fuel, workSite+work(site))
	fuel = p.imports.Host(fuel, stack, site, args, results)
	if t := p.imports.t; t.paused {
		t.where = where
	} else {
		p.end(where)
	}
	return fuel
}

func (p *profiledImports) Compiling(d time.Duration) { p.imports.Compiling(d) }

func (p *profiledImports) Barrier(fuel int32, at Addr, bytes uint32, shape abi.Shape) int32 {
	where := p.begin(fuel, 0)
	p.imports.t.in.owner.Collecting(true)
	fuel = p.imports.Barrier(fuel, at, bytes, shape)
	p.end(where)
	return fuel
}

// walk returns the stack of the current activity, innermost first. It is good until the next walk.
func (pr *Profile) walk() []byte {
	pr.key = pr.key[:0]
	if pr.now.collecting {
		pr.push(uint32(workCollect))
	}
	if pr.now.work != 0 {
		pr.push(uint32(pr.now.work))
	}
	if where := pr.where.Get(); pr.now.thread != nil && where != 0 {
		pr.walkFrames(pr.now.thread.segments, Addr(where>>32), abi.ProbeID(where))
	}
	return pr.key
}

func (pr *Profile) push(entry uint32) { pr.key = binary.LittleEndian.AppendUint32(pr.key, entry) }

// walkFrames is like thread.frames, but it also runs after a failure, so it stops at what it cannot read.
func (pr *Profile) walkFrames(segments []segment, sp Addr, probe abi.ProbeID) {
	module, mem := pr.p.module, &pr.in.heap
	before := func(at Addr) uint32 {
		if at < 4 || uint64(at) > mem.Extent() {
			return abi.SiteNone
		}
		return mem.Load32(at - 4)
	}
	outermost := segments[0]
	for n := 1; probe != 0 && int(probe) < len(module.Probes) && n < innerFrames+firstSegment/abi.FrameWeight*2; n++ {
		pr.push(probe)
		sp -= module.Frames[module.Probes[probe].Func].Size
		for links := len(segments); links > 0 && before(sp) == abi.SiteLink; links-- {
			sp = before(sp - 4)
		}
		if n == innerFrames && len(segments) > 1 && sp-outermost.base > outermost.size {
			pr.push(uint32(workElided))
			sp = before(segments[1].base - 4)
		}
		if site := before(sp); int(site) < len(module.SiteProbes) {
			probe = module.SiteProbes[site]
		} else {
			probe = site - abi.ProbeMark
		}
	}
}
