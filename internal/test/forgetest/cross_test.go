package forgetest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/test/backends"
	"github.com/cordon/cordon/internal/verify"
)

// wazero merges loads, constants, shifts, extensions and masks into what uses them,
// differently for each processor, and has been wrong in that: see wasm/mask.go.
func TestOperationsCrossedWithComparisons(t *testing.T) {
	t.Parallel()
	for seed := range batch(1, 6) {
		cross(t, seed, integerCrosser[int8])
		cross(t, seed, integerCrosser[uint8])
		cross(t, seed, integerCrosser[int16])
		cross(t, seed, integerCrosser[uint16])
		cross(t, seed, integerCrosser[int32])
		cross(t, seed, integerCrosser[uint32])
		cross(t, seed, integerCrosser[int64])
		cross(t, seed, integerCrosser[uint64])
		cross(t, seed, floatCrosser[float32])
		cross(t, seed, floatCrosser[float64])
	}
}

func cross[T number](t *testing.T, seed uint64, start func(seed uint64) *crosser[T]) {
	t.Run(fmt.Sprint(nameOf[T](), "/", seed), func(t *testing.T) {
		t.Parallel()
		c := start(seed)
		twins := c.all()
		k := parse(t, crossKernel(twins))
		check(t, verify.Kernel(k))
		var ways []engine.Options
		for _, b := range backends.All() {
			ways = append(ways, engine.Options{Backend: b}, engine.Options{Backend: b, Skip: opt.All})
		}
		for _, opts := range ways {
			program, err := engine.Compile(t.Context(), k, opts)
			check(t, err)
			defer program.Close()
			in, err := program.NewInstance(engine.Config{Limits: engine.Limits{Memory: 32 << 20, CallDepth: 100}})
			check(t, err)
			defer in.Close()
			wrong := 0
			for i, tw := range twins {
				if err := c.compare(t, in, i, tw); err != nil {
					if wrong++; wrong == 1 {
						t.Errorf("with %+v: %v, from\n%s", opts, err, tw.text)
					}
				}
			}
			if wrong > 0 {
				t.Errorf("%d of %d functions are wrong", wrong, len(twins))
			}
		}
	})
}

// all crosses each operation with each comparison and each use. The operands are left to chance.
func (c *crosser[T]) all() (twins []twin[T]) {
	for _, op := range c.ops {
		for relation := range relations {
			for _, swapped := range []bool{false, true} {
				for u := range notCompared {
					twins = append(twins, c.function(op, relation, swapped, true, u), c.function(op, relation, swapped, false, u))
				}
				twins = append(twins, c.function(op, relation, swapped, true, notCompared))
			}
		}
	}
	return twins
}

// crossKernel exports F, which calls one of the functions. Its second result is 1 for true and 2 for a fault.
func crossKernel[T number](twins []twin[T]) string {
	typ := nameOf[T]()
	in, out := "x# T = convert w#", "wide uint64 = convert r"
	if word, ok := strings.CutPrefix(typ, "float"); ok {
		in = fmt.Sprintf("b# uint%s = convert w#\nx# T = frombits b#", word)
		out = fmt.Sprintf("b uint%s = bits r\nwide uint64 = convert b", word)
	}
	var text, fields, fill strings.Builder
	for i, name := range cellIntegers {
		fmt.Fprintf(&fields, "; n%d %s", i, name)
		fmt.Fprintf(&fill, "n%d %s = convert raw\nq%[1]d *%[2]s = fieldaddr %d p\nstore q%[1]d n%[1]d\n", i, name, 3+i)
	}
	fmt.Fprintf(&text, `
		type T = %s
		type Cell struct{ a T; b T; c T%s }
		type Case = func(T, T, T, *Cell, *T) (T, bool)
		global cell Cell
		global sink T
		global cases [%d]Case = {%s}
		export F = F
		func F(i uint64, w0 uint64, w1 uint64, w2 uint64, raw uint64) (uint64, uint64) {
			p *Cell = global cell
			spare *T = global sink
			%s
			%s
			all *[%[3]d]Case = global cases
			at *Case = indexaddr all i
			f = load at
			no uint64 = const 0
			yes uint64 = const 1
			fault uint64 = const 2
			guard
				r T, truth bool = callvalue f x0 x1 x2 p spare
				%[7]s
				flag = choose truth yes no
				return wide flag
			end
			return no fault
		}
		`, typ, &fields, len(twins), repeated(len(twins), "func f#", ", "),
		repeated(3, in+"\np# *T = fieldaddr # p\nstore p# x#", "\n"), &fill, out)
	for i, tw := range twins {
		fmt.Fprintf(&text, "func f%d(x0 T, x1 T, x2 T, p *Cell, spare *T) (T, bool) {\n%s}\n", i, tw.text)
	}
	return text.String()
}

// words are the arguments and results of F.
type words struct {
	args    [5]uint64
	results [2]uint64
}

func (w *words) Put(run *engine.Run, at engine.Addr) error {
	for i, x := range w.args {
		run.Heap().Store(at+engine.Addr(8*i), 8, x)
	}
	return nil
}

func (w *words) Take(run *engine.Run, at engine.Addr) error {
	w.results = [2]uint64{run.Heap().Load(at, 8), run.Heap().Load(at+8, 8)}
	return nil
}

// expect returns the results that F must give, if Go specifies them.
func (tw twin[T]) expect(in *inputs[T]) (results [2]uint64, specified bool) {
	defer func() {
		switch r := recover().(type) {
		case nil, outOfRange:
		case runtime.Error:
			results, specified = [2]uint64{0, 2}, true
		default:
			panic(r)
		}
	}()
	x, truth := tw.eval(in)
	if truth {
		results[1] = 1
	}
	results[0] = bitsOf(x)
	return results, true
}

// compare calls function i with edges, small numbers, and the neighbours of its own constants.
func (c *crosser[T]) compare(t *testing.T, instance *engine.Instance, i int, tw twin[T]) error {
	for range 32 {
		in := inputs[T]{raw: c.Uint64() >> (c.IntN(4) * c.IntN(22))}
		for n := range in.x {
			switch how := c.IntN(6); {
			case how == 0 && len(tw.constants) > 0:
				in.x[n] = tw.constants[c.IntN(len(tw.constants))] + T(c.IntN(3)) - 1
			case how == 1:
				in.x[n] = T(c.IntN(3) * c.IntN(34))
			case how == 2:
				in.x[n] = in.x[0]
			default:
				in.x[n] = c.edge()
			}
		}
		want, specified := tw.expect(&in)
		w := words{args: [5]uint64{uint64(i), bitsOf(in.x[0]), bitsOf(in.x[1]), bitsOf(in.x[2]), in.raw}}
		err := instance.Call(engine.NewRun(t.Context(), engine.Budget{Fuel: 1e6, Time: time.Hour, Allocated: 1 << 20}), 0, &w)
		if err != nil {
			t.Fatalf("%+v gives %v, from\n%s", in, err, tw.text)
		}
		if specified && w.results != want {
			return fmt.Errorf("%+v gives %#x, want %#x", in, w.results, want)
		}
	}
	return nil
}
