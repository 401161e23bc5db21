// Functions and channels that reflection makes or operates.
package main

import (
	"fmt"
	"iter"
	"maps"
	. "reflect"
	"slices"
	"strings"
	"text/template"
)

func show(a ...any) { print(fmt.Sprintln(a...)) }

func try(f func()) {
	defer func() { show("panic:", recover()) }()
	f()
}

func implement[F any](f *F, body func([]Value) []Value) {
	ValueOf(f).Elem().Set(MakeFunc(TypeFor[F](), body))
}

func swap(in []Value) []Value { return []Value{in[1], in[0]} }

type (
	big     [40]string
	handler func(string, ...int) error
	store   interface {
		Get(key int16) ([]uint16, error)
	}
)

var unique = StructOf([]StructField{{Name: "Only", Type: TypeFor[string]()}})

func only(s string) Value {
	v := New(unique).Elem()
	v.Field(0).SetString(s)
	return v
}

func functions() {
	var mixed func(int, big) (big, any)
	implement(&mixed, swap)
	b, x := mixed(1, big{39: "last"})
	var h handler
	implement(&h, func(in []Value) []Value { return []Value{ValueOf(fmt.Errorf("%v %v", in[0], in[1]))} })
	show(b[39], x, h("a", 1, 2), h("b"))

	var rescue func()
	implement(&rescue, func([]Value) []Value { show("recovered", recover()); return nil })
	func() {
		defer rescue()
		panic("deferred")
	}()

	t := FuncOf([]Type{unique, SliceOf(unique)}, []Type{SliceOf(unique), TypeFor[any]()}, true)
	f := MakeFunc(t, swap)
	held := ValueOf(f.Interface())
	show(t, held.Call([]Value{only("a"), only("b"), only("c")})[0], held.Call([]Value{only("d")})[1], f.IsNil(), Zero(t).IsNil())
	try(func() { Zero(t).Call([]Value{only("a")}) })

	lengths := MakeFunc(FuncOf([]Type{TypeFor[string]()}, []Type{TypeFor[int]()}, false), func(in []Value) []Value { return []Value{ValueOf(in[0].Len())} })
	show(lengths.Interface().(func(string) int)("four"))
	get := MakeFunc(TypeFor[store]().Method(0).Type, func([]Value) []Value { return []Value{ValueOf([]uint16{1}), Zero(TypeFor[error]())} })
	show(get.Call([]Value{ValueOf(int16(1))})[0])

	var bad func() int
	implement(&bad, func([]Value) []Value { return nil })
	try(func() { bad() })
	implement(&bad, func([]Value) []Value { return []Value{ValueOf("")} })
	try(func() { bad() })
}

func iterators() {
	for v := range ValueOf(slices.Values([]string{"a", "b", "c"})).Seq() {
		if show(v); v.String() == "b" {
			break
		}
	}
	for k, v := range ValueOf(maps.All(map[int]bool{1: true})).Seq2() {
		show(k, v)
	}
	var out strings.Builder
	data := struct{ Words iter.Seq[string] }{strings.FieldsSeq("x y")}
	err := template.Must(template.New("").Parse("{{range .Words}}[{{.}}]{{end}}")).Execute(&out, data)
	show(out.String(), err)
}

func channels() {
	made := MakeChan(ChanOf(BothDir, unique), 1)
	sent := only("first")
	made.Send(sent)
	sent.Field(0).SetString("changed")
	show(made.Len(), made.Cap(), made.TrySend(sent))
	receiver := made.Convert(ChanOf(RecvDir, unique))
	show(receiver.Recv())

	type tagged = struct {
		N int `tag:""`
	}
	numbers, other := make(chan int), make(chan tagged, 1)
	cases := []SelectCase{
		{Dir: SelectRecv},
		{Dir: SelectRecv, Chan: ValueOf(numbers).Convert(ChanOf(RecvDir, TypeFor[int]()))},
		{Dir: SelectRecv, Chan: receiver},
		{Dir: SelectSend, Chan: ValueOf((chan<- any)(nil)), Send: ValueOf(1)},
		{Dir: SelectRecv, Chan: ValueOf(other)},
	}
	for _, act := range []func(){
		func() { numbers <- 5 }, func() { made.Send(only("second")) }, func() { other <- tagged{6} }, made.Close,
	} {
		go act()
		chosen, v, ok := Select(cases)
		show(chosen, v, v.Type(), ok)
	}
	show(Select([]SelectCase{cases[1], {Dir: SelectDefault}}))
	done := make(chan int)
	go func() { done <- <-numbers }()
	show(Select([]SelectCase{cases[0], {Dir: SelectSend, Chan: ValueOf(numbers), Send: ValueOf(8)}}))
	show(<-done)
	try(func() { Select([]SelectCase{{Dir: SelectSend, Chan: made, Send: sent}}) })
	try(func() { Select([]SelectCase{{Dir: SelectSend, Chan: receiver, Send: sent}}) })
	try(func() { Select([]SelectCase{{Dir: SelectDefault}, {Dir: SelectDefault}}) })
	try(func() { Select([]SelectCase{{Dir: SelectSend, Chan: ValueOf(numbers), Send: sent}}) })
}

func main() {
	functions()
	iterators()
	channels()
}
