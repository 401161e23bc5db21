package engine

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/diag"
)

const coroutines = `
global turns int
extern host.slow func(int) int, capability slow, effects Network, async
export Park = Park
export Resume = Resume
export Flood = Flood
export Wait = Wait
export Forge = Forge
func count() int {
	g *int = global turns
	main = const 0
	why = string "taking turns"
	loop
		n = load g
		one = const 1
		next = add n one
		store g next
		resume main why
		br 0
	end
}
func Park() int {
	f func() int = closure count
	id = spawn f
	n = call Resume id
	return id
}
func Resume(id int) int {
	why = string "waiting"
	resume id why
	g *int = global turns
	n = load g
	return n
}
func Flood() {
	loop
		id = call Park
		br 0
	end
}
func Wait(n int) int {
	started = start host.slow n
	yes bool = const true
	ticket = await yes
	r = finish host.slow ticket
	return r
}
func Forge(n int) int {
	ticket = start host.slow n
	r = finish host.slow ticket
	return r
}`

func TestCoroutinesOutliveCallsButNotClose(t *testing.T) {
	before := runtime.NumGoroutine()
	in := start(t, coroutines)
	want(t, in, 1, "Park")
	want(t, in, 2, "Park")
	// Go would crash if a locked thread switched to these coroutines itself.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	want(t, in, 3, "Resume", 1)
	want(t, in, 4, "Resume", 2)
	in.Close()
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines remain, from %d", runtime.NumGoroutine(), before)
		}
	}
}

func TestCoroutineLimitAndMisuse(t *testing.T) {
	wantFailure(t, start(t, coroutines), ample, diag.LimitGoroutines, "Flood")
	wantFailure(t, start(t, coroutines), ample, diag.KernelFatal, "Resume", 7)
	wantFailure(t, start(t, coroutines), ample, diag.KernelFatal, "Resume", 1<<63)
}

func TestAsync(t *testing.T) {
	abandoned := make(chan struct{}, 2)
	slow := Extern{Start: func(run *Run, args Addr) (func(context.Context) Reply, error) {
		n := run.Heap().Load(args, 8)
		return func(ctx context.Context) Reply {
			if n == 0 {
				<-ctx.Done()
				abandoned <- struct{}{}
			}
			return func(run *Run, results Addr) error {
				run.Heap().Store(results, 8, 2*n)
				return nil
			}
		}, nil
	}}
	in, brief := start(t, coroutines, slow), ample
	brief.Time = time.Millisecond
	want(t, in, 42, "Wait", 21)
	wantFailure(t, in, brief, diag.LimitTime, "Wait", 0)
	<-abandoned
	wantFailure(t, start(t, coroutines, slow), ample, diag.KernelFatal, "Forge", 1)
}

func TestStacksOfFinishedCoroutinesServeAgain(t *testing.T) {
	const text = `
	export Churn = Churn
	global total int
	func allocating() int {
		n = const 40
		kept []int = makeslice n n
		zero = const 0
		p *int = indexaddr kept zero
		store p n
		garbage []int = makeslice n n
		sum *int = global total
		before = load sum
		again = load p
		after = add before again
		store sum after
		return zero
	}
	func Churn() int {
		f func() int = closure allocating
		id = spawn f
		why = string "waiting"
		resume id why
		sum *int = global total
		n = load sum
		return n
	}`
	for _, opts := range []Options{{}, {StepAlways: true}, {CollectAlways: true}} {
		in := instantiate(t, compile(t, opts, text), Config{Limits: limits})
		stacks := map[Addr]bool{}
		for n := range uint64(50) {
			want(t, in, 40*(n+1), "Churn")
			stacks[in.threads.spare[0].segments[0].base] = true
		}
		if opts == (Options{}) && len(stacks) > 1 {
			t.Errorf("%d stacks served one coroutine at a time", len(stacks))
		}
		if err := in.Compact(NewRun(t.Context(), CompactBudget)); err != nil || len(in.threads.spare) > 0 {
			t.Errorf("a collection left %d stacks, and %v", len(in.threads.spare), err)
		}
	}
}
