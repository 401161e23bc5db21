package rt

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// These tests run the parts of the runtime that need no engine. Package guest
// tests the rest inside kernels.

// useHash gives keys the hashes that they have in a kernel, less the bits outside mask.
func useHash(t *testing.T, mask uint64) {
	t.Cleanup(func() { nativeHash = nil })
	nativeHash = func(k any) uint64 {
		if f, ok := k.(float64); ok {
			return HashFloat(0, f) & mask
		}
		return HashWord(0, uint64(k.(int))) & mask
	}
}

func TestMapMatchesGo(t *testing.T) {
	for _, mask := range []uint64{math.MaxUint64, 3} { // the second makes nearly all keys collide
		useHash(t, mask)
		r := rand.New(rand.NewPCG(1, mask))
		for range 100 {
			m, want, keys := new(Map[int, int]), map[int]int{}, 1+r.IntN(300)
			m.Reserve(r.IntN(40) - 20)
			// change makes one random change, and returns the keys that it removed.
			change := func() (removed []int) {
				switch k, n := r.IntN(keys), r.IntN(1000); {
				case n == 0:
					for k := range want {
						removed = append(removed, k)
					}
					m.Clear()
					clear(want)
				case n < 400:
					m.Delete(k)
					delete(want, k)
					return []int{k}
				default:
					m.Set(k, n)
					want[k] = n
				}
				return removed
			}
			for range 10 {
				for range 100 {
					change()
					k := r.IntN(keys)
					v, ok := m.Lookup(k)
					if w, present := want[k]; v != w || ok != present || m.Get(k) != w || m.Len() != len(want) {
						t.Fatalf("m[%d] = %d, %v with %d entries; want %d, %v with %d", k, v, ok, m.Len(), w, present, len(want))
					}
				}
				// Every entry that lasts through a range is seen once, and none after its removal.
				due, seen := map[int]bool{}, map[int]bool{}
				for k := range want {
					due[k] = true
				}
				var it MapIter
				for ok, k, v := m.Next(&it); ok; ok, k, v = m.Next(&it) {
					if w, present := want[k]; !present || v != w || seen[k] {
						t.Fatalf("range gave %d: %d; present %v with %d, seen before %v", k, v, present, w, seen[k])
					}
					seen[k] = true
					delete(due, k)
					for range r.IntN(3) {
						for _, k := range change() {
							delete(due, k)
							delete(seen, k)
						}
					}
				}
				if len(due) > 0 {
					t.Fatalf("range missed %v", due)
				}
			}
		}
	}
}

// A large table grows over many insertions, and must be right at each of them.
func TestMapWhileItGrows(t *testing.T) {
	useHash(t, math.MaxUint64)
	r := rand.New(rand.NewPCG(2, 0))
	m, want, growing := new(Map[int, int]), map[int]int{}, 0
	for i := range 40_000 {
		m.Set(i, i)
		want[i] = i
		if m.old == nil {
			continue
		}
		growing++
		for range 200 {
			k := r.IntN(i + 100)
			v, ok := m.Lookup(k)
			if w, present := want[k]; v != w || ok != present || m.Len() != len(want) {
				t.Fatalf("m[%d] = %d, %v with %d entries; want %d, %v with %d", k, v, ok, m.Len(), w, present, len(want))
			}
			if r.IntN(100) == 0 {
				m.Delete(k)
				delete(want, k)
			}
		}
	}
	for k := range 40_100 {
		if m.Get(k) != want[k] {
			t.Fatalf("at the end m[%d] = %d, want %d", k, m.Get(k), want[k])
		}
	}
	if growing < 200 {
		t.Errorf("only %d insertions met a growing table", growing)
	}
}

func TestMapFloatKeys(t *testing.T) {
	useHash(t, math.MaxUint64)
	m := new(Map[float64, int])
	m.Set(0, 1)
	m.Set(math.Copysign(0, -1), 2)
	for range 100 {
		m.Set(math.NaN(), 3)
	}
	m.Delete(math.NaN())
	if _, ok := m.Lookup(math.NaN()); ok || m.Len() != 101 {
		t.Errorf("NaN found: %v; %d entries, want 101", ok, m.Len())
	}
	if _, k, v := m.Next(new(MapIter)); !math.Signbit(k) || v != 2 {
		t.Errorf("first entry is %v: %d, want -0: 2", k, v)
	}
	if m.Clear(); m.Len() != 0 {
		t.Errorf("clear left %d entries", m.Len())
	}
}

// Keys that differ a little must spread over a table as random ones would.
func TestHashesSpread(t *testing.T) {
	const n = 1 << 14
	for name, hash := range map[string]func(i int) uint64{
		"counter": func(i int) uint64 { return HashWord(0, uint64(i)) },
		"high":    func(i int) uint64 { return HashWord(0, uint64(i)<<50) },
		"pair":    func(i int) uint64 { return HashWord(HashWord(0, uint64(i/128)), uint64(i%128)) },
		"float":   func(i int) uint64 { return HashFloat(0, float64(i)) },
		"short":   func(i int) uint64 { return HashString(0, strconv.Itoa(i)) },
		"long":    func(i int) uint64 { return HashString(0, "key"+strconv.Itoa(i)+strings.Repeat("x", 20)) },
	} {
		homes := map[uint64]bool{}
		for i := range n {
			homes[hash(i)>>50] = true
		}
		if len(homes) < n*6/10 { // 1 - 1/e is expected
			t.Errorf("%s: %d keys have %d homes among as many", name, n, len(homes))
		}
	}
}

func TestFormatFloat(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	values := []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 5e-324, 1e23, 9.5e22, 123456, 1234567}
	for e := -1074; e < 1024; e++ {
		values = append(values, math.Ldexp(1, e), math.Pow10(e/3))
	}
	for range 5000 {
		values = append(values, math.Float64frombits(r.Uint64()), float64(math.Float32frombits(r.Uint32())), float64(r.IntN(1e7))/math.Pow10(r.IntN(12)))
	}
	for _, f := range values {
		if got, want := FormatFloat64(f), strconv.FormatFloat(f, 'g', -1, 64); got != want {
			t.Errorf("float64: got %s, want %s", got, want)
		}
		if got, want := FormatFloat32(float32(f)), strconv.FormatFloat(float64(float32(f)), 'g', -1, 32); got != want {
			t.Errorf("float32: got %s, want %s", got, want)
		}
		if got, want := FormatComplex128(complex(1, f)), strconv.FormatComplex(complex(1, f), 'g', -1, 128); got != want {
			t.Errorf("complex128: got %s, want %s", got, want)
		}
	}
}

func TestRunes(t *testing.T) {
	for code := int64(-2); code < maxRune+3; code += 1 + code&0x7f00/0x1000 {
		if got, want := RuneToString(code), string(rune(code)); got != want {
			t.Fatalf("string(%#x) = %q, want %q", code, got, want)
		}
	}
	r := rand.New(rand.NewPCG(3, 0))
	const edges = "a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xf8\xff"
	for range 100_000 {
		b := make([]byte, r.IntN(7))
		for i := range b {
			b[i] = edges[r.IntN(len(edges))]
		}
		want := []rune(string(b))
		if got := StringToRunes(string(b)); !slices.Equal(got, want) || RunesToString(got) != string(want) {
			t.Fatalf("[]rune(%q) = %q, want %q", b, got, want)
		}
	}
}

func TestComplexDiv(t *testing.T) {
	parts := []float64{0, math.Copysign(0, -1), 1, -2, 0x1p1000, 0x1p-1000, math.Inf(1), math.Inf(-1), math.NaN()}
	var values []complex128
	for _, re := range parts {
		for _, im := range parts {
			values = append(values, complex(re, im))
		}
	}
	for _, x := range values {
		for _, y := range values {
			if got, want := strconv.FormatComplex(ComplexDiv(x, y), 'g', -1, 128), strconv.FormatComplex(x/y, 'g', -1, 128); got != want {
				t.Errorf("%v / %v = %s, want %s", x, y, got, want)
			}
		}
	}
}
