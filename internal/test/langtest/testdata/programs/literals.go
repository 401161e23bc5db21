// Initializers and large literals, which become static data where they can.
package main

type (
	stringer interface{ String() string }
	color    uint8
	entry    struct {
		key   string
		value any
		next  *entry
		parse func(int) int
	}
)

func (c color) String() string { return names[c] }

func double(n int) int { return 2 * n }

func trace(label string, n int) int { println("init", label); return n }

var (
	names   = [...]string{2: "blue", 0: "red", "green"}
	bytes   = []byte("static")
	sparse  = [1 << 16]int16{1<<16 - 1: -5, 7: 1}
	last    = entry{key: "last", value: 2.5i}
	chain   = []*entry{{key: "first", value: color(1), next: &last, parse: double}, nil, {value: [2]int8{-1}}}
	painted = stringer(color(2))
	nested  = [][]float32{{1, 0.1}, {}, nil}
	empty   = &struct{}{}

	a, b = func() (int, int) { return trace("a, b", c), 2 }()
	c    = trace("c", d) + 1
	_    = trace("blank", 0)
	d    = 40
)

func init() { println("first init", a, b) }
func init() { println("second init"); bytes[0] = 'S' }

func table(n int) []entry {
	return []entry{
		{key: "a", value: 1}, {key: "b", value: color(0)}, {key: "c", parse: double}, {key: "d", value: "x"},
		{key: "e", value: n}, {key: "f", next: &entry{key: "fresh"}}, {key: "g", value: entry{key: "boxed"}},
		{}, {key: "h", value: 1.5}, {key: "i", value: true}, {key: "j", parse: func(n int) int { return -n }},
		{key: "k", value: nil},
	}
}

func primes() *[20]int {
	p := &[20]int{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59}
	println(p[18], p[0])
	p[18], p[0] = 67, 1
	return p
}

func digits(key string) map[string][2]int {
	return map[string][2]int{
		"0": {0, 0}, "1": {1, 1}, "2": {2, 4}, "3": {3, 9}, "4": {4, 16}, "5": {5, 25}, "6": {6, 36},
		key: {-1, -1}, "7": {7, 49}, "8": {8, 64},
	}
}

func main() {
	println(string(bytes), len(bytes), sparse[7], sparse[len(sparse)-1], painted.String(), empty != nil)
	println(chain[0].value.(stringer).String(), chain[0].next == &last, chain[0].parse(4), chain[1] == nil)
	println(chain[2].value.([2]int8)[0], last.value.(complex128), nested[0][1], nested[1] == nil, nested[2] == nil)
	for round := range 2 {
		t := table(round)
		println(len(t), t[0].key, t[1].value.(stringer).String(), t[2].parse(3), t[4].value.(int), t[5].next.key)
		println(t[6].value.(entry).key, t[10].parse(3), t[11].value == nil, primes()[18])
		t[0].key, t[5].next.key = "changed", "changed"
	}
	println(digits("1")["1"][1], digits("x")["8"][1], len(digits("9")), digits("9")["6"][1])
}
