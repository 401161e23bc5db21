package engine

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/tetratelabs/wazero/api"

	"github.com/cordon/cordon/internal/abi"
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
	where, due api.MutableGlobal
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
	pr.p, pr.in, pr.seen, pr.now = in.p, in, 0, activity{work: workArguments}
	pr.where = in.module.ExportedGlobal(abi.GlobalWhere).(api.MutableGlobal)
	pr.due = in.module.ExportedGlobal(abi.GlobalDue).(api.MutableGlobal)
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
	c := &pr.in.call
	return c.budget.Fuel - max(fuel+c.reserve, 0)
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
	pr.reach(pr.used(pr.in.call.fuel))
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
	c := &pr.in.call
	due := c.budget.Fuel - c.reserve - pr.seen - (pr.next - pr.clock)
	pr.due.Set(api.EncodeI32(int32(max(due, math.MinInt32))))
}

// returned notes that a thread has left the kernel. All that can follow the main one is the results.
func (pr *Profile) returned() {
	pr.turn(activity{work: workResults})
	pr.where.Set(0)
}

// collect is Instance.collect, as an activity of its own.
func (pr *Profile) collect() {
	before := pr.turn(activity{pr.now.thread, pr.now.work, true})
	pr.in.collect()
	pr.turn(before)
}

// profiledImports wraps imports, so that a program without a profile pays nothing.
func profiledImports() (wrapped [abi.NumImports]api.GoFunc) {
	works := [abi.NumImports]work{abi.ImportStack: workStack, abi.ImportAlloc: workAllocate, abi.ImportBulk: workCopy}
	for i, perform := range imports {
		imp := abi.Import(i)
		wrapped[i] = func(ctx context.Context, w []uint64) {
			t, fuel := ctx.(*thread), int64(int32(w[0]))
			pr := t.in.call.profile
			if imp == abi.ImportRefuel && abi.SiteID(w[1]) == abi.SiteProbe {
				pr.reach(pr.used(fuel))
				pr.arm()
				return
			}
			doing, where := activity{thread: t, work: works[imp]}, pr.where.Get()
			if imp == abi.ImportHost {
				doing.work = workSite + work(w[2])
			}
			t.in.call.fuel = fuel
			pr.turn(doing)
			perform(ctx, w)
			pr.resume(t, where)
		}
	}
	return wrapped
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
	module, mem := pr.p.module, pr.in.mem
	before := func(at Addr) uint32 {
		if at < 4 || int(at) > len(mem) {
			return abi.SiteNone
		}
		return binary.LittleEndian.Uint32(mem[at-4:])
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
