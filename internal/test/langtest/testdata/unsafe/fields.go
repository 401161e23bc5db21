// Fields reached by their offsets, pointers of any type as unsafe.Pointer, and the words of interfaces.
package main

import (
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"
)

type (
	color int32
	state struct {
		_    [0]func()
		info *string
	}
	privateState state
	message      struct {
		state  state
		id     int32
		color  *color
		colors []color
		name   string
		none   struct{}
		child  *message
		labels map[string]int
		value  any
		call   func() int
		grid   [2][2]string
		last   struct{}
	}
	// A twin has the structure of a node under other names.
	node struct {
		next  *node
		items []node
		n     int
	}
	twin struct {
		Next  *twin
		Items []twin
		N     uint64
	}
	eface struct{ typ, data unsafe.Pointer }
	boxed struct{ p *int }
)

func (m *message) String() string { return "message " + m.name }

func field[T any](m *message, name string) *T {
	f, _ := reflect.TypeFor[message]().FieldByName(name)
	return (*T)(unsafe.Pointer(uintptr(unsafe.Pointer(m)) + f.Offset))
}

func at(m *message, offset uintptr) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(m), offset) }

func words(x any) eface { return *(*eface)(unsafe.Pointer(&x)) }

func join(e eface) (x any) {
	*(*eface)(unsafe.Pointer(&x)) = e
	return x
}

func main() {
	m, seven := new(message), int32(7)
	*field[int32](m, "id") = 3
	*field[*int32](m, "color") = &seven
	*field[[]int32](m, "colors") = append(*field[[]int32](m, "colors"), 1, 2)
	*field[string](m, "name") = "top"
	*field[map[string]int](m, "labels") = map[string]int{"a": 1}
	*field[any](m, "value") = 2.5
	*field[func() int](m, "call") = func() int { return int(seven) }
	field[[4]string](m, "grid")[3] = "corner"
	fmt.Println(m.id, *m.color, m.colors, m.name, m.labels, m.value, m.call(), m.grid, *field[struct{}](m, "none"), *field[struct{}](m, "last"))

	child := at(m, unsafe.Offsetof(m.child))
	*(*unsafe.Pointer)(child) = unsafe.Pointer(&message{name: "child"})
	fmt.Println(m.child, (*message)(*(*unsafe.Pointer)(child)))
	fmt.Println(atomic.CompareAndSwapPointer((*unsafe.Pointer)(child), nil, unsafe.Pointer(m)), m.child)
	old := atomic.SwapPointer((*unsafe.Pointer)(child), nil)
	fmt.Println(atomic.CompareAndSwapPointer((*unsafe.Pointer)(child), nil, unsafe.Pointer(m)), m.child, (*message)(old))
	atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(&m.state.info)), unsafe.Pointer(&m.name))
	private := (*privateState)(at(m, 0))
	fmt.Println(*(*string)(atomic.LoadPointer((*unsafe.Pointer)(unsafe.Pointer(&private.info)))), (*message)(unsafe.Pointer(private)))
	fmt.Println((*message)(unsafe.Pointer(uintptr(unsafe.Pointer(&m.labels)) - unsafe.Offsetof(m.labels))))

	all := []message{{name: "a"}, {name: "b"}, {name: "c"}}
	for i := range all {
		fmt.Print(*(*string)(unsafe.Add(unsafe.Pointer(&all[0].name), uintptr(i)*unsafe.Sizeof(all[0]))))
	}
	n := &node{&node{n: 2}, []node{{n: 3}}, 1}
	t := (*twin)(unsafe.Pointer(n))
	t.Next.Next = &twin{N: 4}
	fmt.Println(t.N, t.Next.N, t.Items[0].N, n.next.next.n, (*(*[]twin)(unsafe.Pointer(&n.items)))[0].N)

	number := 5
	for _, x := range []any{nil, m, 12, "text", []int{1}, struct{ a, b int }{1, 2}, m.labels, (*node)(nil), struct{}{}, color(1)} {
		fmt.Printf("%T %v %t\n", join(words(x)), join(words(x)), words(x).typ == words(13).typ)
	}
	fmt.Println(words(boxed{&number}).data == unsafe.Pointer(&number), *join(words(boxed{&number})).(boxed).p, *(*string)(words("in a box").data))
	fmt.Println(join(eface{words(m).typ, old}), join(eface{words(0).typ, unsafe.Pointer(&number)}))
	var s fmt.Stringer = m
	fmt.Println((*message)((*[2]unsafe.Pointer)(unsafe.Pointer(&s))[1]))
	(*eface)(unsafe.Pointer(&s)).data = old
	var typedNil any = (*int)(nil)
	fmt.Println(s, (*[2]uintptr)(unsafe.Pointer(&typedNil))[1] == 0, (*[2]uintptr)(unsafe.Pointer(&s))[1] == 0)

	v := reflect.ValueOf(m).Elem().FieldByName("name")
	flag, _ := reflect.TypeFor[reflect.Value]().FieldByName("flag")
	revealed := v
	*(*uintptr)(unsafe.Add(unsafe.Pointer(&revealed), flag.Offset)) &^= 1<<5 | 1<<6
	fmt.Println(v.CanInterface(), revealed.Interface())
	*(*string)(unsafe.Pointer(v.UnsafeAddr())) = "renamed"
	reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem().SetString(m.name + " twice")
	fmt.Println((*message)(unsafe.Pointer(reflect.ValueOf(m).Pointer())), reflect.NewAt(reflect.TypeFor[message](), nil).IsNil())
	fmt.Println(reflect.NewAt(reflect.TypeFor[message](), old).Interface(), reflect.SliceAt(reflect.TypeFor[color](), reflect.ValueOf(m.colors).UnsafePointer(), 2))
}
