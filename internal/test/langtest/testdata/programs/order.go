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

type lexer struct {
	text string
	at   int
}

func (l *lexer) scan() int { l.at += 2; return l.at }

func word[S ~string](s S) S      { print("word "); return s }
func place() int                 { print("place "); return 1 }
func letter[S ~string](s S) byte { return word(s)[place()] }

// bounds shows that a slice's bound is read in its turn, unless it is a mere name.
func bounds() {
	l := &lexer{text: "abcdefghijkl", at: 1}
	println(l.text[l.at-1:l.scan()], l.text[l.at:l.scan()])
	n = 0
	println(l.text[n:bump()+2], l.text[n+0:bump()+2])
	println(word("xy")[place()], letter("xy"))
}

// branches shows that a read waits for the calls in a later && or ||.
func branches() (int, bool) { return n, n >= 0 && bump() > 0 }

func main() {
	bounds()
	println(branches())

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
