package main

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"os"
)

func main() {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", "package p\n// F is generic.\nfunc F[T any](x T)[]T{return []T{x}}\nvar V=F(1.5)\nvar W int=V", parser.ParseComments)
	fmt.Println(err, format.Node(os.Stdout, fset, file))
	pkg, err := new(types.Config).Check("p", fset, []*ast.File{file}, nil)
	fmt.Println(pkg.Scope().Lookup("V"), err)
}
