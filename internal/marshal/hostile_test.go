package marshal_test

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/verify"
)

// The root package's tests cover honest memory, through real plugins.

const kernel = `
	package wire "cordon/wire"
	type wire.Time struct{ Unix int64; Nano int64; Offset int64; Zone string }
	type wire.Map struct{ Keys []string; Values []Node }
	type Node struct{ Flag bool; Name string; Next *Node; Floats []float32; Empties []struct{}; Table wire.Map; When *wire.Time }
	func F(n Node) {
	}
	export F = F`

type node struct {
	Flag    bool
	Name    string
	Next    *node
	Floats  []float32
	Empties []struct{}
	Table   map[string]node
	When    *time.Time
}

// An attempt is an exchange that only looks at memory, and never lets the kernel run.
type attempt func(*engine.Run)

var errDone = errors.New("done")

func (a attempt) Put(run *engine.Run, _ engine.Addr) error { a(run); return errDone }
func (attempt) Take(*engine.Run, engine.Addr) error        { return nil }

// forge turns each byte into a word of memory: zero, a length, an address among the words, or nonsense.
func forge(run *engine.Run, recipe []byte) engine.Addr {
	base := run.Heap().Alloc(ir.TUint32, len(recipe)+32)
	var words []byte
	for _, b := range recipe {
		low := uint32(b & 63)
		words = binary.LittleEndian.AppendUint32(words, [4]uint32{0, low % 4, base + 4*low, ^uint32(0) >> (low / 2)}[b>>6])
	}
	run.Heap().Write(base, words)
	return base
}

// FuzzLoad checks that any memory gives a value or an error, within the limit on size.
func FuzzLoad(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		recipe := make([]byte, 64)
		for i := range recipe {
			if random.IntN(5) == 0 {
				recipe[i] = byte(random.Uint32())
			} else if i > 0 && recipe[i-1]>>6 == 2 {
				recipe[i] = 64 + byte(random.IntN(4))
			}
		}
		f.Add(recipe)
	}
	k, err := irtext.Parse("test.ir", kernel)
	if err == nil {
		err = verify.Kernel(k)
	}
	if err != nil {
		f.Fatal(err)
	}
	program, err := engine.Compile(f.Context(), k, engine.Options{})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = program.Close() })
	id := k.Under(k.Funcs[k.Exports[0].Func].Sig).Params[0]
	const limit = 64 << 10

	f.Fuzz(func(t *testing.T, recipe []byte) {
		for _, load := range []func(*marshal.Dynamic, engine.Addr) (any, error){
			func(d *marshal.Dynamic, addr engine.Addr) (any, error) { return d.LoadAny(id, addr) },
			func(d *marshal.Dynamic, addr engine.Addr) (any, error) { return d.AppendJSON(nil, id, addr) },
			func(d *marshal.Dynamic, addr engine.Addr) (any, error) {
				codec, err := d.Value(id, reflect.TypeFor[node](), "node")
				if err != nil {
					t.Fatal(err)
				}
				return d.LoadNew(codec, addr)
			},
		} {
			in, err := program.NewInstance(engine.Config{Limits: engine.Limits{Memory: 4 << 20, CallDepth: 100}})
			if err != nil {
				t.Fatal(err)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err = in.Call(engine.NewRun(t.Context(), engine.Budget{Fuel: 1e9, Time: time.Hour, Allocated: 1e9}), 0, attempt(func(run *engine.Run) {
				d := marshal.NewDynamic(k, program.Layout())
				d.Begin(run, limit)
				if _, err := load(d, forge(run, recipe[:min(len(recipe), 1024)])); err == nil && d.Size > limit {
					t.Errorf("copied %d bytes", d.Size)
				}
			}))
			runtime.ReadMemStats(&after)
			in.Close()
			if err == nil || errors.As(err, new(runtime.Error)) {
				t.Errorf("copying ended in %v", err)
			}
			if n := after.TotalAlloc - before.TotalAlloc; n > 32*limit {
				t.Errorf("copying allocated %d bytes", n)
			}
		}
	})
}
