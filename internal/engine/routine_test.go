package engine

import (
	"bytes"
	"crypto/elliptic"
	"errors"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// A span is an operand: a length, and where it begins in memory that all operands share.
// That holds ones as bytes, and the numbers from 0 as words.
type span struct{ at, n int }

// apart places operands of some lengths so that none overlap, and words begin with an odd one.
func apart(lengths ...int) (spans []span) {
	at := 1
	for _, n := range lengths {
		spans = append(spans, span{at, n})
		at += n + n%2
	}
	return spans
}

// routineKernel has an export F that calls a routine some number of times.
func routineKernel(name string, operands []span) string {
	r, _ := ir.RoutineNamed(name)
	in, out, _ := strings.Cut(r.Info().Sig, "->")
	var text strings.Builder
	call := "routine " + name
	if out != "" {
		call = "_" + out + " = " + call
	}
	for i, word := range strings.Fields(in) {
		call += fmt.Sprint(" a", i)
		if word == "bool" {
			fmt.Fprintf(&text, "a%d = const true\n", i)
			continue
		}
		memory := "[]uint8 = slice [low:high] bytes"
		if word == "words" {
			memory = "[]uint64 = slice [low:high] words"
		}
		fmt.Fprintf(&text, "l%[1]d = const %[2]d\nh%[1]d = const %[3]d\na%[1]d %[4]s l%[1]d h%[1]d\n", i, operands[i].at, operands[i].at+operands[i].n, memory)
	}
	return `
		global b [300000]uint8
		global w [2000]uint64
		func F(times int) {
			bytes *[300000]uint8 = global b
			words *[2000]uint64 = global w
			step = const 1
			one uint8 = const 1
			size = const 300000
			limbs = const 2000
			i int = var
			loop
				j = get i
				p *uint8 = indexaddr bytes j
				store p one
				low = lt j limbs
				if low
					q *uint64 = indexaddr words j
					word uint64 = convert j
					store q word
				end
				next = add j step
				set i next
				more = lt next size
				if more
					br 1
				end
			end
			` + text.String() + `
			done int = var
			loop
				k = get done
				due = lt k times
				if due
					` + call + `
					k1 = add k step
					set done k1
					br 1
				end
			end
		}
		export F = F`
}

func TestRoutinesRefuseBadOperands(t *testing.T) {
	const most = ir.MaxCipher
	for name, cases := range map[string][][]span{
		"index":   {apart(0, 9), apart(65, 99)},
		"count":   {apart(0, 9), apart(2, 9)},
		"montmul": {apart(0, 0, 0, 0), apart(257, 257, 257, 257), apart(3, 4, 4, 4), apart(4, 4, 5, 4), {{1, 2}, {1, 2}, {1, 2}, {2, 2}}},
		"montpow": {apart(0, 0, 0, 1), apart(4, 3, 4, 1), {{1, 2}, {1, 2}, {4, 2}, {0, 1}}, {{3, 2}, {1, 2}, {3, 2}, {0, 1}}, {{1, 2}, {5, 2}, {3, 2}, {0, 1}}},
		"p256":    {apart(0, 0, 32), apart(65, 0, 32), apart(64, 65, 32), apart(64, 32, 32), apart(64, 64, 33), apart(32, 0, 0)},
		"aesctr":  {apart(8, 9, 16, 16), apart(8, 8, 17, 16), apart(8, 8, 16, 0), apart(most+1, most+1, 16, 16), {{0, 8}, {7, 8}, {20, 16}, {20, 16}}},
		"aescbc":  {apart(8, 8, 16, 16), apart(16, 32, 16, 16), apart(16, 16, 0, 16), apart(16, 16, 16, 15), {{1, 16}, {0, 16}, {20, 16}, {20, 16}}},
		"aesgcm": {
			apart(8, 8, 16, 12, 0), apart(12, 0, 16, 12, 0), apart(16, 0, 16, 0, 0), apart(16, 0, 16, most+1, 0), apart(16, 0, 16, 12, most+1),
			{{0, 17}, {16, 1}, {40, 16}, {40, 12}, {0, 0}}, {{0, 17}, {0, 1}, {40, 16}, {40, 12}, {16, 1}},
		},
	} {
		for _, operands := range cases {
			t.Run(fmt.Sprint(name, operands), func(t *testing.T) {
				wantFailure(t, start(t, routineKernel(name, operands)), ample, diag.KernelFatal, "F", 1)
			})
		}
	}
}

// routineLoads are operands that routines accept, with the least fuel that each should cost.
var routineLoads = []struct {
	name     string
	operands []span
	least    int64
}{
	{"index", []span{{0, 1}, {0, 0}}, 16},
	{"index", []span{{0, 64}, {0, 200_000}}, 256},
	{"count", apart(1, 200_000), 50_000},
	{"montmul", apart(1, 1, 1, 1), 32},
	{"montmul", []span{{1, 4}, {1, 4}, {1, 4}, {5, 4}}, 64},
	{"montmul", apart(10, 10, 10, 10), 200},
	{"montmul", apart(32, 32, 32, 32), 2000},
	{"montmul", apart(256, 256, 256, 256), 130_000},
	{"montpow", apart(1, 1, 1, 1000), 200_000},
	{"montpow", apart(4, 4, 4, 32), 20_000},
	{"montpow", apart(16, 16, 16, 128), 500_000},
	{"p256", []span{{0, 32}, {0, 0}, {0, 32}}, 50_000},
	{"p256", apart(64, 64, 32), 150_000}, // not on the curve
	{"p256", apart(32, 64, 32), 150_000},
	{"aesctr", []span{{0, 32}, {0, 32}, {0, 32}, {0, 16}}, 1000},
	{"aesctr", apart(ir.MaxCipher, ir.MaxCipher, 32, 16), 200_000},
	{"aescbc", apart(ir.MaxCipher, ir.MaxCipher, 32, 16), 200_000},
	{"aesgcm", []span{{0, 16}, {0, 0}, {0, 32}, {0, 12}, {0, 0}}, 1000},
	{"aesgcm", apart(ir.MaxCipher, ir.MaxCipher-16, 32, 12, 0), 500_000},
	{"aesgcm", apart(0, 16, 32, ir.MaxCipher, ir.MaxCipher), 1_000_000},
}

func TestRoutinesAreCharged(t *testing.T) {
	for _, load := range routineLoads {
		in := start(t, routineKernel(load.name, load.operands))
		idle := want(t, in, 0, "F", 0)
		if cost := want(t, in, 0, "F", 1).Fuel - idle.Fuel; cost < load.least {
			t.Errorf("%s%v costs %d, want at least %d", load.name, load.operands, cost, load.least)
		}
	}
}

// The library never passes these, so the programs that compare it with Go's do not reach them.
func TestP256RefusesBadValues(t *testing.T) {
	params := elliptic.P256().Params()
	number := func(x *big.Int) []byte { return x.FillBytes(make([]byte, p256Size)) }
	generator, one := append(number(params.Gx), number(params.Gy)...), number(big.NewInt(1))
	zero, full := make([]byte, 2*p256Size), bytes.Repeat([]byte{0xff}, 2*p256Size)
	for _, onlyX := range []bool{false, true} {
		for _, point := range [][]byte{nil, generator} {
			if got := p256Product(point, one, onlyX); len(got) < p256Size || !bytes.HasPrefix(generator, got) {
				t.Errorf("1 times %x is %x", point, got)
			}
			for _, scalar := range [][]byte{zero[:p256Size], number(params.N), full[:p256Size]} {
				if p256Product(point, scalar, onlyX) != nil {
					t.Errorf("the scalar %x was taken", scalar)
				}
			}
		}
		for _, point := range [][]byte{zero, full, append(number(params.Gx), one...)} {
			if p256Product(point, one, onlyX) != nil {
				t.Errorf("the point %x was taken", point)
			}
		}
	}
}

func TestALongPowerIsStopped(t *testing.T) {
	budget := ample
	budget.Fuel = 20_000_000
	wantFailure(t, start(t, routineKernel("montpow", apart(256, 256, 256, 290_000))), budget, diag.LimitFuel, "F", 1)
}

func TestRoutinesIgnoreFIPSMode(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestRoutinesAreCharged$|^TestP256")
	cmd.Env = append(os.Environ(), "GODEBUG=fips140=only")
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		t.Errorf("%v\n%s", err, out)
	} else if err != nil {
		t.Skip(err) // as under an emulator
	}
}

func TestRoutinesSpareLiterals(t *testing.T) {
	for _, write := range []string{"routine aesctr b b b b", "routine montmul w w w w", "sha256 state b", "k int = callers zero sites", "k int = unwound sites"} {
		in := start(t, `
			func F() {
				s = string "a literal as long as a SHA state"
				b []uint8 = view s
				p = addr s
				n = const 8
				w []uint64 = span p n
				state []uint32 = span p n
				sites []uintptr = span p n
				zero = const 0
				`+write+`
			}
			export F = F`)
		if _, _, err := in.try(t.Context(), ample, "F"); err == nil || !strings.Contains(err.Error(), "string literal") {
			t.Errorf("%s: got %v, want a fault", write, err)
		}
	}
}

// BenchmarkRoutines gives the time of a unit of fuel. Set prices by it with the build tag purego.
func BenchmarkRoutines(b *testing.B) {
	endless := ample
	endless.Fuel = 1 << 60
	for _, load := range routineLoads {
		b.Run(fmt.Sprint(load.name, load.operands), func(b *testing.B) {
			in := start(b, routineKernel(load.name, load.operands))
			idle := want(b, in, 0, "F", 0)
			b.ResetTimer()
			_, used, err := in.try(b.Context(), endless, "F", uint64(b.N))
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(used.Fuel-idle.Fuel), "ns/fuel")
		})
	}
}
