package compiler_test

import (
	"context"
	"fmt"

	"github.com/cordon/cordon/compiler"
)

func ExampleBuild() {
	pkg, err := compiler.Build(context.Background(), "testdata/greet.go",
		compiler.WithWarnings(func(warning error) { fmt.Println("warning:", warning) }))
	fmt.Println(len(pkg) > 0, err)

	_, err = compiler.Build(context.Background(), "testdata/unsafe.go")
	fmt.Println(err)
	// Output:
	// warning: greet.go:5:6: build.directive: the host cannot call Each: parameter visit cannot cross the boundary: func(string) is a function; unexport it, or pass data, or make the function a method of a contract
	// true <nil>
	// unsafe.go:5:64: build.unsupported: a uintptr becomes an unsafe.Pointer, and no pointer in this function is its origin; keep the pointer as an unsafe.Pointer, and move it with unsafe.Add
}
