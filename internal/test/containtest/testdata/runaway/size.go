package runaway

import (
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strings"
)

var huge, wraps, most = 1 << 40, 1<<32 + 1, math.MaxInt

type link struct{ next *link }

var sizes = map[string]func(){
	"make-huge":     func() { kept = make([]byte, huge) },
	"make-wraps":    func() { kept = make([]int64, wraps) },
	"make-overflow": func() { kept = make([]int64, most/4) },
	"make-negative": func() { kept = make([]byte, -huge) },
	"make-chan":     func() { c := make(chan int, wraps); forever(func() { c <- 1 })() },
	"make-map-hint": forever(func() { kept = make(map[int]int, 1<<30) }),
	"make-reflect":  func() { kept = reflect.MakeSlice(reflect.TypeFor[[]int](), 1<<27, 1<<27).Interface() },
	"new-huge":      func() { kept = new([1 << 30]byte) },
	"append-forever": func() {
		for s := []int{}; ; s = append(s, 1) {
		}
	},
	"append-empty": func() {
		for s := []struct{}{{}}; ; s = append(s, s...) {
		}
	},
	"string-double": func() {
		for s := "x"; ; s += s {
		}
	},
	"repeat-huge":     func() { kept = strings.Repeat("x", huge) },
	"repeat-overflow": func() { kept = bytes.Repeat([]byte("xyz"), most/2) },
	"format-width":    func() { kept = fmt.Sprintf(strings.Repeat("%1000000[1]d", 1000), 1) },
	"format-digits":   forever(func() { kept = fmt.Sprintf("%.1000000f", math.Pi) }),
	"big-square": func() {
		for x := big.NewInt(3); ; x.Mul(x, x) {
		}
	},
	"copy-large": func() {
		a, b := make([]byte, 12<<20), make([]byte, 12<<20)
		forever(func() { copy(a, b); clear(b) })()
	},
	"compare-large": func() {
		a, b := strings.Repeat("x", 8<<20), strings.Repeat("x", 8<<20)
		forever(func() { truth = a == b })()
	},
	"search-large": func() {
		s := strings.Repeat("x", 8<<20)
		forever(func() { truth = strings.Contains(s, "y") })()
	},
	"search-near-misses": func() {
		s, needle := strings.Repeat("x", 8<<20), strings.Repeat("x", 62)+"yx"
		forever(func() { truth = strings.Contains(s, needle) })()
	},
	"convert-large": func() {
		s := strings.Repeat("é", 1<<20)
		forever(func() { s = string([]rune(string([]byte(s)))) })()
	},

	"heap-list": func() {
		for l := new(link); ; l = (&link{l}) {
		}
	},
	"heap-map": func() {
		for m := map[int]int{}; ; m[len(m)] = 1 {
		}
	},
	"heap-churn": forever(func() { kept = new(link) }),
	"heap-full":  func() { kept = fill(30 << 20 / 16); forever(func() { secret = make([]byte, 4096) })() },
	"heap-wide": func() {
		all := make([]*link, 30<<20/20)
		for i := range all {
			all[i] = new(link)
		}
		kept = all
		forever(func() { secret = make([]byte, 4096) })()
	},
	"heap-holes": func() {
		l := fill(30 << 20 / 16)
		for p := l; p != nil && p.next != nil; p = p.next {
			p.next = p.next.next
		}
		kept = l
		forever(func() { secret = make([]byte, 4096) })()
	},
	"heap-scattered": func() { kept = scatter(1 << 20); forever(func() { secret = make([]byte, 1<<20) })() },
	"cache-misses": func() {
		for p := scatter(1 << 20); p != nil; p = p.next {
		}
	},

	"regexp-slow": func() {
		re := regexp.MustCompile(strings.Repeat("a?", 1000) + strings.Repeat("a", 1000) + "b")
		truth = re.MatchString(strings.Repeat("a", 4<<20))
	},
	"regexp-huge": forever(func() { kept = []any{kept, regexp.MustCompile(strings.Repeat("[a-z]{1000}", 100))} }),
	"inflate-keep": func() {
		kept, _ = io.ReadAll(flate.NewReader(bomb()))
	},
	"inflate-discard": func() { _, _ = io.Copy(io.Discard, flate.NewReader(bomb())) },
}

func fill(n int) (l *link) {
	for range n {
		l = &link{l}
	}
	return l
}

// scatter returns a ring of n links, a power of two, whose neighbours lie far apart.
func scatter(n int) *link {
	all := make([]*link, n)
	for i := range all {
		all[i] = new(link)
	}
	for i := range all {
		all[i].next = all[(i*1664525+1013904223)&(n-1)]
	}
	return all[0]
}

// A cycle reads its bytes over and over.
type cycle struct {
	data []byte
	at   int
}

func (c *cycle) Read(p []byte) (int, error) {
	n := copy(p, c.data[c.at:])
	c.at = (c.at + n) % len(c.data)
	return n, nil
}

// bomb returns an endless deflate stream that grows about a thousand times.
func bomb() io.Reader {
	var b bytes.Buffer
	w, _ := flate.NewWriter(&b, flate.BestSpeed)
	_, _ = w.Write(make([]byte, 64<<10))
	_ = w.Flush()
	return &cycle{data: b.Bytes()}
}
