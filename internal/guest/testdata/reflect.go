package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"sort"
	"strings"
)

type Celsius float32

func (c Celsius) String() string { return fmt.Sprintf("%.1f°C", float32(c)) }

type Inner struct {
	Deep  int8 `json:"deep,omitempty" say:"a \"b\""`
	Twice string
}

type Other struct{ Twice bool }

type Outer struct {
	*Inner
	Other
	Name   string
	Temp   Celsius
	Tags   map[string][]int
	Grid   [2][2]uint16
	Any    any
	Err    error
	Next   *Outer
	hidden complex64
	temp   Celsius
	call   func(int, ...string) error
	pipe   <-chan []byte
}

func (o *Outer) Touch()   {}
func (o Outer) Size() int { return len(o.Name) }

type List[T any] []T

func catch(f func()) {
	defer func() { fmt.Println("panic:", recover()) }()
	f()
}

func sample() Outer {
	return Outer{Name: "n", Temp: 21.5, temp: 3, Tags: map[string][]int{"b": {1}, "a": nil}, Any: List[Other]{{true}}, Err: io.EOF, hidden: 1i}
}

func metadata() {
	t := reflect.TypeFor[Outer]()
	for f := range t.Fields() {
		fmt.Println(f.Name, f.PkgPath, f.Type, f.Type.Kind(), f.Type.Name(), f.Type.PkgPath(), f.Index, f.Anonymous, f.Type.Comparable())
	}
	for _, f := range reflect.VisibleFields(t) {
		fmt.Print(f.Name, f.Index, " ")
	}
	deep, ok := t.FieldByName("Deep")
	_, twice := t.FieldByName("Twice")
	fmt.Println(deep.Index, ok, twice, deep.Tag.Get("json"), deep.Tag.Get("say"), deep.Tag.Get("none") == "")
	call, _ := t.FieldByName("call")
	pipe, _ := t.FieldByName("pipe")
	fmt.Println(call.Type.NumIn(), call.Type.In(1), call.Type.Out(0), call.Type.IsVariadic(), pipe.Type.ChanDir(), pipe.Type.Elem())
	stringer, toucher := reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[interface{ Touch() }]()
	fmt.Println(reflect.TypeOf(Celsius(0)).Implements(stringer), t.Implements(toucher), reflect.PointerTo(t).Implements(toucher))
	fmt.Println(reflect.PointerTo(reflect.PointerTo(t)), reflect.PointerTo(t) == reflect.TypeOf(&Outer{}), reflect.TypeOf(nil) == nil)
	fmt.Println(t.NumMethod(), reflect.PointerTo(t).NumMethod(), stringer.NumMethod(), stringer.Method(0).Name, stringer.Method(0).Type)
	types := []reflect.Type{
		reflect.TypeFor[int](), reflect.TypeFor[Celsius](), reflect.TypeFor[string](), reflect.TypeFor[[]byte](), reflect.TypeFor[[]int](),
		reflect.TypeFor[List[int]](), reflect.TypeFor[[2]int](), reflect.TypeFor[any](), stringer, reflect.TypeFor[chan int](),
		reflect.TypeFor[<-chan int](), reflect.TypeFor[*Other](), reflect.TypeFor[*struct{ Twice bool }](), reflect.TypeFor[complex64](),
	}
	for _, from := range types {
		for _, to := range types {
			fmt.Print(map[[2]bool]string{{}: ".", {false, true}: "c", {true, true}: "a"}[[2]bool{from.AssignableTo(to), from.ConvertibleTo(to)}])
		}
		fmt.Println("", from, from.Name())
	}
	fmt.Println(types[0].Size(), types[1].Bits(), t.Field(5).Type.Size(), types[6].Len())
	catch(func() { t.Elem() })
	catch(func() { types[0].NumField() })
}

func printing() {
	o := sample()
	fmt.Printf("%v\n%+v\n%T\n", o, &o, o.Any)
	o.Err = nil
	fmt.Printf("%#v\n", o)
	fmt.Printf("%v %x %q %d\n", map[any]int{2: 1, 1: 2}, [3]byte{1, 2, 3}, []string{"a"}, map[Other]*int{{true}: nil, {}: nil})
	fmt.Println(reflect.ValueOf(o).Field(3), reflect.Value{}, reflect.ValueOf(1).String())
}

func setting() {
	o := sample()
	v := reflect.ValueOf(&o).Elem()
	v.Field(0).Set(reflect.New(v.Field(0).Type().Elem()))
	v.FieldByName("Deep").SetInt(300)
	v.FieldByName("Name").SetString("changed")
	v.FieldByName("Temp").SetFloat(1.25)
	v.FieldByName("Grid").Index(1).Index(0).SetUint(9)
	v.FieldByName("Any").Set(reflect.ValueOf(Celsius(2)))
	v.FieldByName("Err").SetZero()
	tags := v.FieldByName("Tags")
	tags.SetMapIndex(reflect.ValueOf("b"), reflect.Value{})
	tags.SetMapIndex(reflect.ValueOf("c"), reflect.Append(reflect.Zero(tags.Type().Elem()), reflect.ValueOf(4), reflect.ValueOf(5)))
	fmt.Println(*o.Inner, o.Name, o.Temp, o.Grid, o.Any, o.Err, o.Tags, tags.Len(), tags.MapIndex(reflect.ValueOf("z")).IsValid())
	fmt.Println(v.CanSet(), v.FieldByName("hidden").CanSet(), v.FieldByName("hidden").Complex(), v.Addr().Interface() == &o, v.IsZero(), v.Field(1).IsZero())

	before := v.Interface()
	o.Name = "again"
	fmt.Println(before.(Outer).Name)

	m := reflect.MakeMap(reflect.TypeFor[map[any]error]())
	m.SetMapIndex(reflect.ValueOf(1), reflect.ValueOf(io.EOF))
	m.SetMapIndex(reflect.ValueOf("nil"), reflect.Zero(m.Type().Elem()))
	fmt.Println(m, m.MapIndex(reflect.ValueOf(1)).Kind(), len(m.MapKeys()))

	s := reflect.MakeSlice(reflect.TypeFor[List[string]](), 2, 4)
	s.Index(1).SetString("x")
	s = reflect.AppendSlice(s.Slice(1, 3), reflect.ValueOf([]string{"y", "z"}))
	fmt.Printf("%#v %d\n", s.Interface(), reflect.Copy(s, s.Slice(2, 4)))
	grid := v.FieldByName("Grid").Index(1)
	reflect.Copy(grid, reflect.ValueOf([]uint16{7, 8, 9}))
	fmt.Println(grid.Slice(1, 2), o.Grid, reflect.ValueOf("text").Slice(1, 3), reflect.ValueOf("text").Index(0))

	fmt.Println(reflect.ValueOf(3.9).Convert(reflect.TypeFor[uint8]()), reflect.ValueOf(65).Convert(reflect.TypeFor[string]()),
		reflect.ValueOf("hé").Convert(reflect.TypeFor[[]rune]()), reflect.ValueOf([]int{1, 2, 3}).Convert(reflect.TypeFor[[2]int]()),
		reflect.ValueOf(1).Convert(reflect.TypeFor[Celsius]()), reflect.ValueOf([]int{1}).Convert(reflect.TypeFor[List[int]]()).Type())
	for k, e := range reflect.ValueOf([]string{"p", "q"}).Seq2() {
		fmt.Print(k, e, ";")
	}
	c := reflect.ValueOf(make(chan int, 2))
	c.Send(reflect.ValueOf(5))
	fmt.Println(c.Len(), c.Cap(), c.TrySend(reflect.ValueOf(6)), c.TrySend(reflect.ValueOf(7)))
	got, ok := c.Recv()
	fmt.Println(got, ok)

	catch(func() { v.FieldByName("hidden").Interface() })
	catch(func() { v.FieldByName("temp").SetFloat(1) })
	catch(func() { reflect.ValueOf(o).Field(2).SetString("") })
	catch(func() { v.Field(2).Set(reflect.ValueOf(1)) })
	catch(func() { v.Field(2).Int() })
	catch(func() { reflect.Value{}.Len() })
	catch(func() { s.Index(9) })
	catch(func() { reflect.ValueOf(map[int]int(nil)).SetMapIndex(reflect.ValueOf(1), reflect.ValueOf(1)) })
}

func equality() {
	a, b := sample(), sample()
	a.Next, b.Next = &a, &b
	fmt.Println(reflect.DeepEqual(&a, &b), reflect.DeepEqual([]int{}, []int(nil)), reflect.DeepEqual(1, int8(1)), reflect.DeepEqual(nil, nil))
	b.hidden = 2
	fmt.Println(reflect.DeepEqual(a, b), reflect.DeepEqual(map[int]any{1: []byte("a")}, map[int]any{1: []byte("a")}), reflect.DeepEqual(main, main))
	x, y := []any{nil}, []any{nil}
	x[0], y[0] = x, y
	fmt.Println(reflect.DeepEqual(x, y), reflect.ValueOf(Other{}).Equal(reflect.ValueOf(Other{})), reflect.ValueOf(x).Index(0).Comparable())
}

func library() {
	err := fmt.Errorf("wrapped: %w", errors.Join(io.EOF, &fs.PathError{Op: "open", Path: "p", Err: fs.ErrNotExist}))
	var path *fs.PathError
	var timeout interface{ Timeout() bool }
	var other interface{ Other() }
	fmt.Println(errors.As(err, &path), path.Op, errors.As(err, &timeout), timeout.Timeout(), errors.As(err, &other))
	catch(func() { errors.As(err, any(new(int))) })

	words := strings.Fields("the quick brown fox jumps over the lazy dog again and again and again")
	var rows []Outer
	for _, w := range words {
		rows = append(rows, Outer{Name: w, Any: len(w)})
	}
	sort.Slice(words, func(i, j int) bool { return words[i] < words[j] })
	sort.SliceStable(rows, func(i, j int) bool { return rows[i].Size() < rows[j].Size() })
	fmt.Println(slices.IsSorted(words), rows[0].Name, rows[0].Any, rows[len(rows)-1].Name)
}

func (l *List[T]) Push(items ...T) (int, error) {
	*l = append(*l, items...)
	return len(*l), nil
}

func calling() {
	var l List[string]
	v := reflect.ValueOf(&l)
	out := v.MethodByName("Push").Call([]reflect.Value{reflect.ValueOf("a"), reflect.ValueOf("b")})
	m := v.Type().Method(0)
	m.Func.CallSlice([]reflect.Value{v, reflect.ValueOf([]string{"c"})})
	fmt.Println(l, out[0], out[1].IsNil(), m.Name, m.Type, v.Method(0).Type(), v.MethodByName("Pop").IsValid())
	fmt.Println(reflect.ValueOf(strings.Repeat).Call([]reflect.Value{reflect.ValueOf("ab"), reflect.ValueOf(2)})[0])
	for m := range reflect.TypeFor[*fs.PathError]().Methods() {
		fmt.Println(m.Name, m.Type)
	}
	catch(func() { v.Method(0).Call([]reflect.Value{reflect.ValueOf(1)}) })
	catch(func() { m.Func.Call(nil) })
}

// No source names these pointer types, or drops these tags.
func unnamedTypes() {
	type tagged struct {
		A int `x:"y"`
	}
	p := reflect.New(reflect.PointerTo(reflect.PointerTo(reflect.TypeFor[[3]tagged]())))
	for v := p.Elem(); v.Kind() == reflect.Pointer; v = v.Elem() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	boxed := p.Interface()
	reflect.ValueOf(boxed).Elem().Elem().Elem().Index(1).Field(0).SetInt(4)
	fmt.Printf("%T %v %v\n", boxed, p.Elem().Elem(), boxed == p.Interface())
	fmt.Println(reflect.ValueOf(tagged{3}).Convert(reflect.TypeFor[struct{ A int }]()).Type(), reflect.SliceOf(reflect.TypeFor[tagged]()))
	m := reflect.ValueOf(map[string]struct {
		A int `x:"y"`
	}{"k": {1}})
	m.SetMapIndex(reflect.ValueOf("l"), reflect.ValueOf(tagged{2}))
	fmt.Printf("%#v %v\n", m.Interface(), m.MapIndex(reflect.ValueOf("k")).Type())
}

func main() {
	calling()
	unnamedTypes()
	metadata()
	printing()
	setting()
	equality()
	library()
}
