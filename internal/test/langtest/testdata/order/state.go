// The fixed part of the programs of TestOrderOfEvaluation. Every function that a
// generated statement calls changes every variable, and adds its arguments to a checksum.
package main

type (
	pair     struct{ a, b, top int }
	word     [4]uint8
	embedder struct{ *pair }
	valuer   interface{ value(int) int }
)

var (
	cases      []func()
	ticks, sum int

	n, top   int
	small    uint8
	real64   float64
	truth    bool
	text     string
	data     []byte
	g        pair
	w        word
	p        *pair
	ip       *int
	e        embedder
	s        []int
	arr      [16]int
	rows     [8][16]int
	pairs    [8]pair
	pointers [8]*pair
	pipes    [8]chan int
	fn       func(int) int
	iface    valuer

	boxed, boxedPtr any

	byInt    map[int]int
	byByte   map[uint8]int
	byFloat  map[float64]int
	byString map[string]int
	byPair   map[pair]int
	byWord   map[word]int
	byAny    map[any]int
	lists    map[int][]int
)

var seed uint32

func random() int {
	seed = seed*1664525 + 1013904223
	return int(seed >> 29)
}

func note(values ...int) {
	for _, v := range values {
		sum = (sum*31 + v + 1) % 1000003
	}
}

func randomPair() pair { return pair{random(), random(), 8 + random()} }

func fill(s []int) []int {
	for i := range s {
		s[i] = random()
	}
	return s
}

// survey adds what a statement may have assigned to the checksum.
func survey() {
	note(n, g.a, g.b, p.a, p.b, *ip, e.a, e.b, len(text), len(byPair), len(byAny))
	note(s...)
	note(arr[:]...)
	see0(truth, boxed)
	for i := range 8 {
		note(rows[i][:]...)
		note(lists[i]...)
		note(pairs[i].a, pairs[i].b, pointers[i].b, byInt[i], byByte[uint8(i)], byAny[i], byAny[uint8(i)])
		for len(pipes[i]) > 0 {
			note(i, <-pipes[i])
		}
	}
	total := 0
	for k, v := range byPair {
		total += (k.a*8 + k.b) * v
	}
	note(total)
}

//go:noinline
func step() int {
	ticks++
	// What the variables referred to changes too.
	fill(s)
	for i := range data {
		data[i] = byte('a' + random())
	}
	for i := range byInt {
		byInt[i] = (byInt[i] + 1) & 7
	}
	*p, *ip, *e.pair = randomPair(), random(), randomPair()
	renew()
	return random()
}

func renew() {
	n, top, small, real64, truth = random(), 8+random(), uint8(random()), float64(random()), random() > 3
	g, w = randomPair(), word{uint8(random()), uint8(random())}
	p, ip, e.pair = new(randomPair()), new(random()), new(randomPair())
	s, data = fill(make([]int, 16)), make([]byte, 16)
	for i := range data {
		data[i] = byte('a' + random())
	}
	text = string(data[1:]) + "z"
	fill(arr[:])
	salt := random()
	fn = func(x int) int { note(salt); return take(x, 0) }
	iface, boxed, boxedPtr = randomPair(), random(), new(randomPair())
	byInt, byByte, byFloat, byAny = map[int]int{}, map[uint8]int{}, map[float64]int{}, map[any]int{}
	byString, byPair = map[string]int{text: random(), string(data): random()}, map[pair]int{g: random(), *p: random()}
	byWord, lists = map[word]int{w: random()}, map[int][]int{}
	for i := range 8 {
		fill(rows[i][:])
		pairs[i], pointers[i], lists[i] = randomPair(), new(randomPair()), fill(make([]int, 16))
		byInt[i], byByte[uint8(i)], byFloat[float64(i)], byAny[i], byAny[uint8(i)] = random(), random(), random(), random(), random()
		byWord[word{uint8(i), uint8(random())}] = random()
	}
	pipes[0], pipes[salt] = pipes[salt], pipes[0]
}

func quick() int                  { n = (n + 3) & 7; g.a = (g.a + 5) & 7; return n }
func inline(a, b int) int         { sum += a*8 + b; return quick() }
func generic[T ~int](a, b T) T    { return T(take(int(a), int(b))) }
func two(x int) (int, int)        { return take(x, 0), n }
func name() string                { step(); return text }
func list() []int                 { step(); return s }
func table() [16]int              { step(); return arr }
func whole() pair                 { step(); return g }
func address() *pair              { step(); return p }
func (p pair) value(x int) int    { note(p.a, p.b); return take(x, 0) }
func (p *pair) box() any          { return take(p.a, p.b) }
func never(x int) chan int        { take(x, 0); return nil }
func spread(values ...int) int    { note(values...); return step() }
func see(values ...any) int       { see0(values...); return step() }
func flag(b bool, x int) int      { return see(b, x) }
func (p *pair) pointer(x int) int { return take(p.a, x) }

func apply(f func(int) int, x int) int { return f(x) }
func label(s string, x int) string     { see(s, x); return text }

//go:noinline
func take(a, b int) int { note(a, b); return step() }

func feed(x int) chan int {
	c := make(chan int, 1)
	c <- take(x, 0)
	return c
}

func see0(values ...any) {
	for _, v := range values {
		switch v := v.(type) {
		case int:
			note(v)
		case *int:
			note(*v)
		case uint8:
			note(int(v))
		case float64:
			note(int(v))
		case bool:
			if v {
				note(1)
			}
		case string:
			for _, c := range v {
				note(int(c))
			}
		case []int:
			note(v...)
		case *[]int:
			note(*v...)
		case [16]int:
			note(v[:]...)
		case word:
			note(int(v[0]), int(v[1]))
		case pair:
			note(v.a, v.b)
		case *pair:
			note(v.a, v.b)
		case []pair:
			see0(v[0], v[1])
		case []any:
			see0(v...)
		case map[int]int:
			for i := range 16 {
				note(v[i])
			}
		}
	}
}

func run(i int) {
	defer func() {
		if recover() != nil {
			println("panics after", ticks, "steps")
			return
		}
		survey()
		println(ticks, sum)
	}()
	ticks, sum, seed = 0, 0, uint32(i)
	for i := range pipes {
		pipes[i] = make(chan int, 1)
	}
	renew()
	cases[i]()
}

func main() {
	for i := range cases {
		run(i)
	}
}
