// What the translator writes out in a form of its own: defers outside loops, switches on strings, and small structs.
package main

type word string

func keyword(s word) (n int) {
	switch s {
	case "":
		return 1
	case "a", "b", "\xff":
		n = 2
	case "go", "if", "ga", "gb":
		n = 3
		fallthrough
	case "for":
		n += 4
	case "func", "fund", "case":
	case "interface":
		return 5
	default:
		n = -1
	}
	return n
}

func repeats(s string) int {
	if s == "one" || s == "two" || s == "six" || s == "ten" {
		return 1
	} else if s == "three" || s == "two" || s == "seven" || s == "eight" || s == "nine" {
		return 2
	}
	return 0
}

type closer struct{ name string }

func (c closer) Close() error { println("close", c.name); return nil }

func some(n int) (result int) {
	defer func() {
		if r := recover(); r != nil {
			result = -result
		}
	}()
	c := closer{"first"}
	if n&1 != 0 {
		defer c.Close()
	}
	c.name = "second"
	for i := 0; ; i++ {
		if i == n {
			break
		}
		if i == 6 {
			defer println("left a loop at", i)
			return 60
		}
	}
	if n&2 != 0 {
		defer panic(n)
	}
	var missing func()
	if n == 4 {
		defer missing()
	}
	defer interface{ Close() error }(c).Close()
	defer func(by int) { result += by }(n)
	if result = 100; n == 5 {
		_ = []int{}[n]
	}
	return 10
}

func recovers() (inner any) {
	defer func() { println(recover() != nil, inner != nil) }()
	defer func() {
		defer func() { inner = recover() }() // its caller is returning, not panicking
	}()
	panic("outer")
}

type point struct{ x, y int }

type segment struct {
	from, to point
	name     string
}

func (s segment) length() int { return s.to.x - s.from.x + s.to.y - s.from.y }

func walk(n int) (sum int) {
	p := point{1, 2}
	for i := range n {
		old := p
		p = point{old.y, old.x + i}
		s := segment{to: p, name: "s", from: old}
		if i == 3 {
			break
		}
		sum += s.length()*old.x + len(s.name)
	}
	return sum + p.x
}

func main() {
	for _, s := range []word{"", "a", "b", "c", "\xff", "g", "go", "ga", "gb", "gc", "if", "zz", "for", "fox", "func", "fund", "fune", "case", "cases", "interface", "interfaces"} {
		print(keyword(s), " ")
	}
	for _, s := range []string{"", "one", "two", "three", "nine", "ten", "tan", "eight"} {
		print(repeats(s), " ")
	}
	println()
	for n := range 9 {
		println(n, some(n))
	}
	recovers()
	println(walk(2), walk(9))
}
