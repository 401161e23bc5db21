package typelib_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/cordon/cordon/kernel/kerneltest"
	"github.com/cordon/cordon/kernel/typelib"
)

//cordon:expose
type Square struct {
	Side int `unit:"cm"`
}

func (s Square) Area() int { return s.Side * s.Side }

func Example() {
	kerneltest.Expose[Square]() // only outside the sandbox

	t, _ := typelib.Find("Square")
	v := t.New()
	fmt.Println(typelib.Set(v, "Side", 3))
	fmt.Println(typelib.Call(v, "Area"))
	fmt.Println(t.Fields()[0].Tag.Get("unit"))
	fmt.Println(typelib.Set(v, "Side", "three"))
	// Output:
	// <nil>
	// [9] <nil>
	// cm
	// typelib: typelib_test.Square.Side: wrong type: it is int, not string
}

func TestTagsReadAsInReflect(t *testing.T) {
	for _, tag := range []string{
		``, `a:"1"`, `b:"2"  a:"x\"y z:\n"`, `a:""`, `a:1`, `a:"1`, `b a:"1"`, `b:"2"a:"1"`, `a:"1" a:"2"`, `:"0" a:"1"`, "a:`1`", `a: "1"`,
	} {
		got, gotOK := typelib.Tag(tag).Lookup("a")
		if want, wantOK := reflect.StructTag(tag).Lookup("a"); got != want || gotOK != wantOK {
			t.Errorf("%s: got %q, %v; want %q, %v", tag, got, gotOK, want, wantOK)
		}
	}
}

func TestZeroType(t *testing.T) {
	var zero typelib.Type
	if zero.String()+zero.Name()+zero.PkgPath() != "" || zero.New() != nil || zero.Fields() != nil || zero.Methods() != nil {
		t.Error("the zero Type is not empty")
	}
}
