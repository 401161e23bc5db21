package engine

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon/internal/diag"
)

// The scheduler suspends the call again whenever it is resumed, and never asks for news.
const deaf = `
func F() {
	one = const 1
	suspend one
}
func S(step int, call int) {
	one = const 1
	resumed = eq step one
	if resumed
		suspend one
	end
}
export F = F
export S = S, role concurrent
`

func TestCallIsLateThoughItNeverAsks(t *testing.T) {
	p := compile(t, Options{}, deaf)
	synctest.Test(t, func(t *testing.T) {
		in, run := instantiate(t, p, Config{Limits: limits}), NewRun(t.Context(), ample)
		if err := in.Call(run, 0, nothing{}); !errors.Is(err, ErrSuspended) {
			t.Fatal(err)
		}
		for _, late := range []bool{false, true} {
			time.Sleep(ample.Time / 2)
			if err := in.Resume(run); !errors.Is(err, ErrSuspended) || run.Pause().Late != late {
				t.Fatalf("got %v and %+v, want it suspended with Late %v", err, run.Pause(), late)
			}
		}
	})
}

// nothing exchanges no values, and calls take if there is one.
type nothing struct{ take func(*Run) }

func (nothing) Put(*Run, Addr) error { return nil }

func (x nothing) Take(r *Run, _ Addr) error {
	if x.take != nil {
		x.take(r)
	}
	return nil
}

func TestTimeThatEndsInTheResultsSparesTheInstance(t *testing.T) {
	p := compile(t, Options{}, `
func F() {
}
func S(step int, call int) {
	n = const 100
	_ []uint8 = makeslice n n
}
export F = F
export S = S, role concurrent
`)
	synctest.Test(t, func(t *testing.T) {
		in := instantiate(t, p, Config{Limits: limits})
		err := in.Call(NewRun(t.Context(), ample), 0, &Guarded{Exchange: nothing{func(r *Run) {
			time.Sleep(ample.Time)
			r.Heap().Charge(2 * fuelSlice)
		}}})
		if diag.CodeOf(err) != diag.LimitTime || in.Err() != nil {
			t.Errorf("the call gave %v, and the instance has %v", err, in.Err())
		}
	})
}

type ampleNester struct{}

func (ampleNester) Nest(call *Run) *Run { return NewRun(call.ctx, ample) }
func (ampleNester) Unnest(*Run)         {}

func TestNoImageHoldsWhatTheBackgroundWasTold(t *testing.T) {
	p := compile(t, Options{}, `
extern host.ping func(), capability ping, effects HostStateRead
func Init() {
	yes bool = const 1
	own yes
	extern host.ping
}
func S(step int, call int) {
}
init Init
export S = S, role scheduler
`)
	pings := 0
	ping := Extern{Call: func(*Run, Addr, Addr) error {
		pings++
		return nil
	}}
	in := instantiate(t, p, Config{Limits: limits, Externs: []Extern{ping}, Nester: ampleNester{}})
	if image, err := in.Init(NewRun(t.Context(), ample)); image != nil || err != nil || pings != 1 {
		t.Errorf("after %d calls of the host, got an error %v and an image %v", pings, err, image != nil)
	}
}
