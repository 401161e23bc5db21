package check_test

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// mutant changes a function in a few places, with bytes that are random, significant or another's.
func mutant(r *rand.Rand, f, other function) function {
	const significant = "\x65\x67\x66\xf3\x41\x44\x48\x4c\x49\x0f\xc4\xc5\x24\x25\x04\x05\x27\xc3\xe8\xe9\xeb\xff\x38\x00"
	f.text = slices.Clone(f.text)
	for range 1 + r.IntN(4)/2 {
		at, b := r.IntN(f.size), significant[r.IntN(len(significant))]
		switch r.IntN(8) {
		case 0, 1:
			f.text[at] ^= 1 << r.IntN(8)
		case 2:
			f.text[at] = byte(r.Uint32())
		case 3:
			f.text[at] += byte(r.IntN(17) - 8)
		case 4:
			f.text[at] = b
		case 5:
			from := other.text[r.IntN(other.size):]
			copy(f.text[at:], from[:min(len(from), 1+r.IntN(8))])
		case 6:
			f.text, f.size = slices.Insert(f.text, at, b), f.size+1
		default:
			f.text, f.size = slices.Delete(f.text, at, at+1), f.size-1
		}
	}
	return f
}

func TestAcceptedMutantsAreSafe(t *testing.T) {
	needObjdump(t)
	short := slices.DeleteFunc(slices.Clone(realFunctions(t)), func(f function) bool { return f.size > 500 })
	sources := [][]function{short, acceptedFunctions()}
	r := rand.New(rand.NewPCG(2, 2))
	pick := func() function {
		from := sources[r.IntN(2)]
		return from[r.IntN(len(from))]
	}
	for range batch(1, 12) {
		var accepted []function
		const tries = 30_000
		for range tries {
			f := pick()
			if m := mutant(r, f, pick()); !slices.Equal(m.text, f.text) {
				if _, err := m.check(); err == nil {
					accepted = append(accepted, m)
				}
			}
		}
		if t.Logf("%d of %d are accepted", len(accepted), tries); len(accepted) < tries/50 {
			t.Error("that is too few to test much")
		}
		wantSafe(t, accepted)
	}
}

// FuzzCheck wants no panic from the checker, and the oracle's consent to all that it accepts.
func FuzzCheck(f *testing.F) {
	needObjdump(f)
	for _, seed := range acceptedFunctions() {
		f.Add(seed.text, uint8(len(seed.text)-seed.size))
	}
	f.Fuzz(func(t *testing.T, text []byte, constants uint8) {
		fn := function{text, len(text) - int(constants)}
		if _, err := fn.check(); err == nil {
			wantSafe(t, []function{fn})
		}
	})
}
