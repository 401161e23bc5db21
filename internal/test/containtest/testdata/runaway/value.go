package runaway

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
)

type (
	pair struct{ a, b any }
	ring []any
	loud struct{}
)

func (loud) Error() string { panic(loud{}) }

func (r ring) Error() string { return fmt.Sprint([]any(r)) }

var values = map[string]func(){
	"equal-deep":   func() { truth = nested(200_000) == nested(200_000) },
	"equal-shared": func() { truth = shared(64) == shared(64) },
	"key-deep":     func() { kept = map[any]int{nested(200_000): 1} },
	"key-shared":   func() { kept = map[any]int{shared(64): 1} },
	"key-long": func() {
		m, key := map[string]int{}, strings.Repeat("k", 8<<20)
		forever(func() { m[key]++ })()
	},
	"key-nan": func() {
		for m := map[float64]int{}; ; m[math.NaN()]++ {
		}
	},
	"key-collisions": func() {
		for m := map[uint64]int{}; ; m[unhash(uint64(len(m)))]++ {
		}
	},
	"deep-equal":  func() { truth = reflect.DeepEqual(shared(64), shared(64)) },
	"fmt-cyclic":  func() { kept = fmt.Sprint([]any(cyclic())) },
	"fmt-deep":    func() { kept = fmt.Sprint(nested(200_000)) },
	"fmt-shared":  func() { kept = fmt.Sprint(shared(64)) },
	"json-cyclic": forever(func() { _, kept = json.Marshal([]any(cyclic())) }),
	"json-deep": func() {
		var v any
		for range 400_000 {
			v = []any{v}
		}
		kept, _ = json.Marshal(v)
	},
	"json-shared": func() {
		var v any = strings.Repeat("x", 1000)
		for range 64 {
			v = []any{v, v}
		}
		kept, _ = json.Marshal(v)
	},
	"json-brackets": func() {
		text := []byte(strings.Repeat("[", 9000) + strings.Repeat("]", 9000))
		forever(func() { _ = json.Unmarshal(text, new(any)) })()
	},
	"panic-cyclic": func() { panic(cyclic()) },
	"panic-shared": func() { panic(shared(64)) },
	"panic-huge":   func() { panic(strings.Repeat("x", 4<<20)) },
	"panic-loud":   func() { panic(loud{}) },
}

func nested(depth int) (v any) {
	for range depth {
		v = pair{a: v}
	}
	return v
}

func shared(depth int) (v any) {
	for range depth {
		v = pair{v, v}
	}
	return v
}

func cyclic() ring {
	r := ring{nil}
	r[0] = []any(r)
	return r
}

// unhash inverts the runtime's hash of a word, so small arguments give keys with one home.
func unhash(h uint64) uint64 {
	const inverse = 0xf1de83e19937733d // of the hash's multiplier, modulo 2⁶⁴
	h *= inverse
	return (h ^ h>>32) * inverse
}
