// Generics, aliases, embedding, method values and type switches.
package main

type (
	sizer interface{ Size() int }
	namer interface{ Name() string }
	both  interface {
		sizer
		namer
	}

	base    struct{ n int }
	derived struct {
		*base
		namer
	}
	label   string
	counter func() int
	set     map[int]bool

	list[T any] struct {
		head T
		tail *list[T]
	}
	index[V any] = map[string]V
)

func (b base) Size() int      { return b.n }
func (b *base) Grow(n ...int) { b.n += len(n) }
func (l label) Name() string  { return string(l) }
func (c counter) Size() int   { return c() }
func (s set) Size() int       { return len(s) }

func (l *list[T]) Size() int {
	if l == nil {
		return 0
	}
	return 1 + l.tail.Size()
}

func (l *list[T]) All(yield func(int, T) bool) {
	for i := 0; l != nil && yield(i, l.head); i++ {
		l = l.tail
	}
}

func of[T any](values ...T) (l *list[T]) {
	for _, v := range values {
		l = &list[T]{v, l}
	}
	return l
}

func local[T any]() any {
	type inner struct{ n int }
	return inner{}
}

func sizeOf[T sizer](x T) (int, func() int) { return T.Size(x), x.Size }

func grown[T any, P interface {
	*T
	Grow(...int)
}]() (x T) {
	P(&x).Grow(1, 2, 3)
	return x
}

func classify(x any) string {
	switch x := x.(type) {
	case nil:
		return "nil"
	case both:
		return "both " + x.Name()
	case *list[int], *list[label]:
		return "list"
	case sizer:
		return "sizer " + string(rune('0'+x.Size()))
	case index[int]:
		return "index"
	case interface{ Name() []byte }:
		return "wrong signature"
	}
	return "other"
}

func main() {
	d := derived{&base{2}, label("d")}
	for _, x := range []any{
		nil, d, &d, base{1}, of(1), of("a", "b"), label("l"), set{1: true}, counter(func() int { return 7 }),
		map[string]int{}, struct{ base }{base{5}}, struct{ sizer }{d},
	} {
		println(classify(x))
	}
	early, late, grow := d.base.Size, both(d).Size, d.Grow
	grow(1, 1)
	derived.Grow(d, 1)
	println(early(), late(), sizer.Size(d), (*base).Size(d.base), grown[base]().n)
	n, later := sizeOf(of(1.5, 2.5))
	var wide both = d
	var narrow sizer = d
	println(wide == narrow, narrow == wide, wide != sizer(nil))
	println(n, later(), local[int]() == local[int](), local[int]() == local[uint]())

outer:
	for i, word := range of[label]("a", "b", "c", "d").All {
		for j := range of(1, 2, 3).All {
			switch {
			case j > i:
				continue outer
			case word == "b":
				goto done
			}
			print(word, j, " ")
		}
	}
done:
	println()
}
