package main

import (
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func main() {
	thread := &starlark.Thread{Print: func(_ *starlark.Thread, text string) { fmt.Println(text) }}
	_, err := starlark.ExecFileOptions(&syntax.FileOptions{}, thread, "x.star", "def f(n):\n  return {str(i): i << 70 for i in range(n)}\nprint(sorted(f(3).items()))\nf('x')", nil)
	fmt.Println(err)
}
