package typelib_test

import (
	"errors"
	"fmt"

	"github.com/cordon/cordon/kernel/kerneltest"
	"github.com/cordon/cordon/kernel/typelib"
)

func ExampleImplementing() {
	kerneltest.Expose[Square]() // only outside the sandbox

	type Shape interface{ Area() int }
	for _, t := range typelib.Implementing[Shape]() {
		fmt.Println(t.Name(), t.New().(Shape).Area())
	}
	// Output: Square 0
}

func ExampleGet() {
	kerneltest.Expose[Square]() // only outside the sandbox

	fmt.Println(typelib.Get(Square{Side: 3}, "Side"))
	_, err := typelib.Get(Square{}, "Radius")
	fmt.Println(errors.Is(err, typelib.ErrNoMember))
	// Output:
	// 3 <nil>
	// true
}
