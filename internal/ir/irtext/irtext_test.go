package irtext_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
)

// Every operation's round trip is tested in package verify, on kernels that it accepts.

func Example() {
	k, err := irtext.Parse("first.ir", `
		type Point struct{ X int; y float64 }
		global origin Point = {-1, 0.5}
		export First = First
		func First(points ...Point) int {
			zero = const 0
			block empty:
				n = len points
				none = eq n zero
				if none
					br empty
				end
				p *Point = indexaddr points zero
				x *int = fieldaddr 0 p
				v = load x
				return v
			end
		}`)
	if err != nil {
		panic(err)
	}
	fmt.Print(irtext.Print(k))
	// Output:
	// kernel "main"
	//
	// package main "main"
	//
	// type #21 = struct{ X int; main.y float64 }
	// type #22 = []main.Point
	// type #23 = func(...main.Point) int
	// type #24 = *main.Point
	// type #25 = *int
	//
	// type #20 main.Point struct{ X int; main.y float64 }
	//
	// global main.origin main.Point = {-1, 0.5} @"first.ir":3
	//
	// export First = main.First
	//
	// func main.First(r0 ...main.Point) int @"first.ir":5 {
	// 	r1 int = const 0 @6
	// 	block L1: @7
	// 		r2 int = len r0 @8
	// 		r3 bool = eq r2 r1 @9
	// 		if r3 @10
	// 			br L1 @11
	// 		end @12
	// 		r4 *main.Point = indexaddr r0 r1 @13
	// 		r5 *int = fieldaddr 0 r4 @14
	// 		r6 int = load r5 @15
	// 		return r6 @16
	// 	end @17
	// }
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"\n\nfunk f() {":                         "f.ir:3: funk is not a declaration",
		"global g ?":                             `f.ir:1: cannot read "?"`,
		"global g T":                             "f.ir:1: type T is not declared",
		"global g int extra":                     "f.ir:1: found extra, and expected the end of the line",
		"global g int = 1.5":                     "f.ir:1: 1.5 is not an integer",
		"type T int\ntype main.U [":              "f.ir:2: found the end of the line, and expected a number",
		"type T int\ntype T bool":                "f.ir:2: type T is declared twice",
		"type #2 = []int":                        "f.ir:1: #2 cannot be declared",
		"extern e func(), effects Magic":         "f.ir:1: Magic is not an effect",
		"func f() {\nreturn":                     "f.ir:1: the function has no closing brace",
		"func f() {\njump\n}":                    "f.ir:2: jump is not an operation",
		"func f() {\nreturn x\nreturn y\n}":      "f.ir:2: register x is never defined",
		"func f() {\nx = zero\n}":                "f.ir:2: x needs a type",
		"func f() {\nblock a:\nend\nbr a\n}":     "f.ir:4: no open construct is called a",
		"func f(i any) {\ninvoke M i\n}":         "f.ir:2: method M needs a signature",
		"forge Funcs[3].Name = \"f\"":            "f.ir:1: Funcs has no entry 3",
		"forge Colour = 1":                       "f.ir:1: ir.Kernel has no field Colour",
		"\ufefftype T int\r\n\r\nglobal g U\r\n": "f.ir:3: type U is not declared",
	} {
		if _, err := irtext.Parse("f.ir", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestHostileNames(t *testing.T) {
	const name = "a'\"\\\n\x1b[2J\xff\u202e~2 // }"
	types := append(ir.Predeclared(),
		ir.Type{Kind: ir.Signature},
		ir.Type{Kind: ir.Struct, Fields: []ir.Field{{Name: name, Pkg: 1, Type: ir.TInt, Tag: name}}},
		ir.Type{Kind: ir.Struct, Name: name, Pkg: 1, Underlying: ir.FirstType + 1})
	text := irtext.Print(&ir.Kernel{
		Name: name, Packages: []ir.Package{{}, {Path: name, Name: name}}, Files: []string{"", name}, Types: types,
		Selectors: []ir.Selector{{Name: name, Sig: ir.FirstType}},
		Globals:   []ir.Global{{Name: name, Type: ir.TString, Init: ir.Data{Form: ir.FormText, Text: name}}},
		Externs:   []ir.Extern{{ID: name, Capability: name, Sig: ir.FirstType}},
		Funcs:     []ir.Func{{Name: name, Sig: ir.FirstType, Pos: ir.Pos{File: 1}}},
		Exports:   []ir.Export{{Extension: name, Receiver: name, Name: name}},
	})
	for line := range strings.SplitSeq(text, "\n") {
		if line != diag.Escape(line) {
			t.Errorf("unprintable: %q", line)
		}
	}
	k, err := irtext.Parse("f.ir", text)
	if err != nil {
		t.Fatal(err)
	}
	if got := irtext.Print(k); got != text || k.Funcs[0].Name != name {
		t.Errorf("got\n%s\nwant\n%s", got, text)
	}
}

// TestPrintIsLinear prints a type whose full spelling has 2^100 parts, and deeply nested code.
func TestPrintIsLinear(t *testing.T) {
	text := "type T0 = int\n"
	for i := range 100 {
		text += fmt.Sprintf("type T%d = struct{ A T%d; B T%[2]d }\n", i+1, i)
	}
	k, err := irtext.Parse("f.ir", text+"func f(t T100) {\nblock\n}\nforge Funcs[f].Code.len = 10000")
	if err != nil {
		t.Fatal(err)
	}
	if n := len(irtext.Print(k)); n > 500_000 {
		t.Errorf("printed %d bytes", n)
	}
}

func TestPrintIllFormed(t *testing.T) {
	k, err := irtext.Parse("f.ir", "type #20 = *#20\nglobal g #77 = &#9\nfunc f() {\nend\nbr 3\n_ #88 = call #5 #6\n}")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"type #20 = *#20", "global main.g #77 = &#9", "br 3", "r0 #88 = call #5 #6"} {
		if text := irtext.Print(k); !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}
