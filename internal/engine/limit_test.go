package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

const runaway = `
type Node struct{ next *Node; pad [100]byte }
global head *Node
extern host.ping func(), capability ping, effects HostStateRead
export Spin = Spin
export SpinBySwitch = SpinBySwitch
export SpinByFault = SpinByFault
export Tree = Tree
export Deep = Deep
export Hoard = Hoard
export Make = Make
export Ping = Ping
func Spin() {
	guard
		loop
			br 0
		end
	end
}
func SpinBySwitch() {
	zero = const 0
	loop
		switch 1 zero
	end
}
func SpinByFault() {
	loop
		guard
			raise
		end
		br 0
	end
}
func Tree(n int) {
	zero = const 0
	more = lt zero n
	if more
		one = const 1
		m = sub n one
		call Tree m
		call Tree m
	end
}
func Deep(n int) int {
	one = const 1
	last = le n one
	if last
		return one
	end
	m = sub n one
	d = call Deep m
	sum = add d one
	return sum
}
func Hoard() {
	g **Node = global head
	loop
		n *Node = new
		next **Node = fieldaddr 0 n
		old = load g
		store next old
		store g n
		br 0
	end
}
func Make(n int) int {
	s []byte = makeslice n n
	l = len s
	return l
}
func Ping() {
	loop
		extern host.ping
		br 0
	end
}`

var ping = Extern{Call: func(*Run, Addr, Addr) error { return nil }}

func TestEveryHostOperationIsImplemented(t *testing.T) {
	for op := range ir.NumOps {
		if op.Is(ir.Host) != (hostOps[op] != nil) {
			t.Errorf("%v: the table and the engine disagree on who performs it", op)
		}
	}
}

func TestLimits(t *testing.T) {
	p := compile(t, Options{}, runaway)
	fuel, brief, thrifty := ample, ample, ample
	fuel.Fuel, brief.Time, thrifty.Allocated = 1_000_000, time.Millisecond, 1000
	for _, c := range []struct {
		name   string
		arg    uint64
		budget Budget
		code   diag.Code
	}{
		{"Spin", 0, fuel, diag.LimitFuel},
		{"SpinBySwitch", 0, fuel, diag.LimitFuel},
		{"SpinByFault", 0, fuel, diag.LimitFuel},
		{"Tree", 60, fuel, diag.LimitFuel},
		{"Spin", 0, brief, diag.LimitTime},
		{"Tree", 60, brief, diag.LimitTime},
		{"Deep", 1 << 40, ample, diag.LimitStack},
		{"Hoard", 0, ample, diag.LimitMemory},
		{"Make", 1 << 40, ample, diag.LimitMemory},
		{"Make", 2000, thrifty, diag.LimitMemory},
		{"Make", 1 << 60, ample, diag.KernelPanic},
		{"Ping", 0, ample, diag.LimitHostCalls},
	} {
		in := instantiate(t, p, Config{Limits: limits, Externs: []Extern{ping}})
		stack := wantFailure(t, in, c.budget, c.code, c.name, c.arg)
		if len(stack) == 0 || stack[0].Function != "main."+c.name {
			t.Errorf("%s: the stack is %v", c.name, stack)
		}
	}
}

func TestFuelIsExact(t *testing.T) {
	p := compile(t, Options{}, runaway)
	fresh := func() *Instance { return instantiate(t, p, Config{Limits: limits}) }
	b := ample
	b.Fuel = want(t, fresh(), 0, "Tree", 16).Fuel
	if _, u, err := fresh().try(t.Context(), b, "Tree", 16); err != nil || u.Fuel != b.Fuel {
		t.Errorf("with just enough fuel, %d: used %d, %v", b.Fuel, u.Fuel, err)
	}
	b.Fuel--
	wantFailure(t, fresh(), b, diag.LimitFuel, "Tree", 16)
}

func TestCallDepthCountsSmallFrames(t *testing.T) {
	in := start(t, runaway)
	want(t, in, 1000, "Deep", 1000)
	want(t, in, 1000, "Deep", 1000)
	wantFailure(t, in, ample, diag.LimitStack, "Deep", 1001)
}

func TestStacksCountAsMemory(t *testing.T) {
	l := limits
	l.CallDepth = 1 << 30
	in := instantiate(t, compile(t, Options{}, runaway), Config{Limits: l})
	// The stack of one call is free for the heap in the next.
	want(t, in, 12000, "Deep", 12000)
	want(t, in, 3<<20, "Make", 3<<20)
	wantFailure(t, in, ample, diag.LimitMemory, "Deep", 1<<40)
}

func TestCancelAndInterrupt(t *testing.T) {
	p := compile(t, Options{}, runaway)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(time.Millisecond, cancel)
	_, _, err := instantiate(t, p, Config{Limits: limits}).try(ctx, ample, "Spin")
	if !errors.Is(err, diag.CallCanceled) || !errors.Is(err, context.Canceled) {
		t.Errorf("after cancel: %v", err)
	}
	in, reason := instantiate(t, p, Config{Limits: limits}), errors.New("enough")
	time.AfterFunc(time.Millisecond, func() { in.Interrupt(reason) })
	if _, _, err := in.try(t.Context(), ample, "Spin"); !errors.Is(err, reason) {
		t.Errorf("after Interrupt: %v", err)
	}
}

func TestEnormousTypesOnlyMeetLimits(t *testing.T) {
	p := compile(t, Options{}, `
export New = New
export Local = Local
func New() *[4000000000000]int {
	p *[4000000000000]int = new
	return p
}
func Local(i int) bool {
	x [4000000000000]*int = var
	y = get x
	p *int = index y i
	b = isnil p
	return b
}`)
	wantFailure(t, instantiate(t, p, Config{Limits: limits}), ample, diag.LimitMemory, "New")
	wantFailure(t, instantiate(t, p, Config{Limits: limits}), ample, diag.LimitStack, "Local", 0)
	_, err := compile(t, Options{}, `global g [4000000000000]int`).NewInstance(Config{Limits: Limits{Memory: 1 << 40}})
	if !errors.Is(err, diag.LimitMemory) {
		t.Errorf("an enormous global: %v", err)
	}
}

func TestExternsThatMisbehave(t *testing.T) {
	p := compile(t, Options{}, runaway)
	for _, call := range []func(*Run, Addr, Addr) error{
		func(*Run, Addr, Addr) error { panic("oops") },
		func(run *Run, _, _ Addr) error { run.Heap().Bytes(1<<32-8, 1<<31); return nil },
	} {
		wantFailure(t, instantiate(t, p, Config{Limits: limits, Externs: []Extern{{Call: call}}}), ample, diag.Internal, "Ping")
	}
}

// A slow extern spends almost no fuel, so only the check after it sees the deadline.
func TestSlowExternsMeetTheDeadline(t *testing.T) {
	calls, brief := 0, ample
	brief.Time = 200 * time.Millisecond
	slowing := Extern{Call: func(*Run, Addr, Addr) error {
		if calls++; calls > 20 {
			time.Sleep(brief.Time)
		}
		return nil
	}}
	if wantFailure(t, start(t, runaway, slowing), brief, diag.LimitTime, "Ping"); calls > 30 {
		t.Errorf("the kernel made %d calls", calls)
	}
}
