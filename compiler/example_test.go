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
	// x
}
