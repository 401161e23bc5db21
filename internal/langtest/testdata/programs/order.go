// The order of reads and calls in one statement. The specification leaves it
// open, but programs rely on the choice of Go's compiler.
package main

type (
	pair struct{ a, b int }
	node struct{ left int }
	tree struct{ nodes []node }
)

var n int

//go:noinline
func bump() int { n++; return n }

//go:noinline
func decode(p *pair) error { p.a = 7; return nil }

func parse() (pair, error) {
	var p pair
	return p, decode(&p)
}

func boxed() (any, int) { return n, bump() }

func (t *tree) add() int {
	t.nodes = append(t.nodes[:len(t.nodes):len(t.nodes)], node{})
	return len(t.nodes)
}

func sum(values ...int) (total int) {
	for _, v := range values {
		total = 10*total + v
	}
	return total
}

func (p pair) with(int) int { return p.a }

func main() {
	p, _ := parse()
	x, y := boxed()
	println(p.a, x.(int), y)

	t := &tree{nodes: make([]node, 1)}
	t.nodes[0].left = t.add()
	println(t.nodes[0].left)

	n = 0
	println(n, bump(), n, -n*2, bump(), float64(n))
	println(sum(n, bump(), sum(n), bump()))
	n = n + bump()
	n += bump()
	a, b := n, bump()
	c := n
	bump()
	println(a, b, c, n == bump())

	n = 0
	s, q, nested := []int{n, bump()}, &pair{n, bump()}, [2]pair{{n, 0}, {bump(), n}}
	println(s[0], q.a, nested[0].a, append([]int{n}, n, bump())[1], pair{n, 1}.a+bump())
	q.a, q.b, c = 1, q.a, q.a+bump()
	println(q.a, q.b, c)

	m := map[int]int{}
	set := func() int { m[0]++; return 0 }
	println(m[0], set(), m[0]+set())
	println(p.with(func() int { p.a = 8; return 0 }()))

	text := "a"
	more := func() string { text += "b"; return "-" }
	println(text+more()+text, len(text), text[:1], more())

	ch := make(chan int)
	go func() { n = 100; ch <- 1 }()
	a, b = n, <-ch
	println(a, b)
}
