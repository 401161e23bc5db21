// What package reflect remembers of a type, and its short cuts, give the same answers every time.
package main

import (
	"encoding"
	"fmt"
	"io"
	"reflect"
	"sort"
	"strings"
	"time"
)

type inner struct{ A, B int }

type outer struct {
	_ int8
	inner
	A string
	_ string
	p *inner
}

func main() {
	interfaces := []reflect.Type{
		reflect.TypeFor[error](), reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[io.Reader](), reflect.TypeFor[io.Writer](),
		reflect.TypeFor[sort.Interface](), reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[any](),
	}
	for range 2 {
		for _, x := range []any{time.Time{}, new(strings.Builder), sort.IntSlice{}, map[time.Month]int{}} {
			t := reflect.TypeOf(x)
			for _, u := range interfaces {
				fmt.Print(t.Implements(u), t.AssignableTo(u), " ")
			}
			if t.Kind() == reflect.Map {
				fmt.Print(t.Key(), t.Key().PkgPath())
			}
			fmt.Println(t.PkgPath())
		}
	}

	o := outer{inner: inner{1, 2}, A: "own"}
	v := reflect.ValueOf(&o).Elem()
	for _, name := range []string{"A", "B", "_", "", "inner", "p", "C"} {
		f, ok := v.Type().FieldByName(name)
		fmt.Println(name, ok, f.Index, v.FieldByName(name).IsValid(), v.FieldByName(name).CanSet())
	}
	for _, f := range reflect.VisibleFields(v.Type()) {
		fmt.Println(f.Name, f.Index)
	}

	copied, pointer := v.Field(2).Convert(v.Field(2).Type()), v.Addr().Convert(reflect.TypeOf(&o))
	o.A = "changed"
	fmt.Println(copied, copied.CanSet(), pointer.Interface() == any(&o), pointer.CanSet())
	hidden := reflect.ValueOf(o).Field(4)
	fmt.Println(hidden.Convert(hidden.Type()).CanInterface(), reflect.NewAt(v.Type(), nil).Interface() == any((*outer)(nil)))

	var failure error
	show := reflect.ValueOf(func(n int, rest ...any) string { return fmt.Sprintf("%d %d %#v", n, len(rest), rest) })
	args := []reflect.Value{reflect.ValueOf(1), v.Field(2), reflect.ValueOf(&failure).Elem(), reflect.ValueOf(struct{}{}), reflect.ValueOf(inner{3, 4})}
	for n := 2; n <= len(args); n++ {
		fmt.Println(show.Call(args[:n])[0])
	}
	held := make([]any, 2)
	reflect.ValueOf(held).Index(0).Set(v.Addr())
	reflect.ValueOf(held).Index(1).Set(reflect.ValueOf(&failure).Elem())
	fmt.Println(held[0] == any(&o), held[1] == nil)
}
