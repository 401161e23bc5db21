// The address of what a named pointer points to has an unnamed type.
package main

type (
	cell    struct{ n int }
	pointer *cell
)

func (c *cell) get() int { return c.n }

func plain[P ~*cell](p P) any { return &*p }

var first any = &*pointer(&cell{2})

func main() {
	var p pointer = &cell{1}
	for _, x := range []any{&*p, &(*(p)), plain(p), plain(&*p), first, p} {
		_, unnamed := x.(*cell)
		_, named := x.(pointer)
		println(unnamed, named)
	}
	var getter interface{ get() int } = &*p
	println(getter.get(), (*p).get(), (&*p).get(), any(&*p) == any((*cell)(p)))

	defer func() { println(recover().(error).Error()) }()
	p = nil
	println(any(&*p) == nil)
}
