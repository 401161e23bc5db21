package contract

import (
	"go/format"
	"strings"
	"testing"
)

// spellings returns a comment above a struct as typed, as gofmt leaves it, and as Windows saves it.
func spellings(t *testing.T, comment string) []string {
	src := "package p\n\n// T is a type.\n" + comment + "\ntype T struct{}\n"
	formatted, err := format.Source([]byte(src))
	if err != nil {
		t.Fatal(err)
	}
	return []string{src, string(formatted), "\uFEFF" + strings.ReplaceAll(src, "\n", "\r\n")}
}

//nolint:misspell // they are the point
func TestTyposAreErrors(t *testing.T) {
	for _, comment := range []string{
		"// cordon:extension x", "//\tcordon:extension x", "//\u00a0cordon:extension x", "///cordon:extension x",
		"//Cordon:extension x", "//CORDON:EXTENSION x", "//cordon:Extension x", "// Cordon: extension x",
		"//cordon: extension x", "//cordon :extension x", "//cordon : extension x", "//cordon:\u00a0extension x",
		"//cordon:extention x", "// cordon:extention x", "//cordon: extention x", "//cordon:extensions x",
		"//cordn:extension x", "//codron:extension x", "//corden:extention x", "//cordon::extension x", "//cordon：extension x",
		"//cordon extension x", "//cordon.extension x", "//cordon;extension x", "//cordon-extension x", "//cordon_extension x",
		"//go:cordon:extension x", "// +cordon:extension x", "//@cordon:extension x",
		"/*cordon:extension x*/", "/* cordon:extension x */", "/** cordon:extension x */",
	} {
		for _, src := range spellings(t, comment) {
			typos := Scan(check(t, "p.go", src), position).Typos
			if len(typos) != 1 || typos[0].Meant != "//cordon:extension x" {
				t.Errorf("%q: got %v", src, typos)
			} else if _, err := read(t, "p.go", src); err == nil || err.Error() != typos[0].Err.Error() {
				t.Errorf("%q: Read gives %v, not %v", src, err, typos[0].Err)
			}
		}
	}
}

func TestTyposWithNoObviousFix(t *testing.T) {
	for _, comment := range []string{
		"/*\ncordon:extension x\n*/", "/*\n * More.\n * cordon:extension x\n */", "//cordon:plugin x",
		"//cordon:extension", "//cordon:extension x y", "//cordon:extension=weather", "//cordon:service", "//cordon:extension x\n",
	} {
		for _, src := range spellings(t, comment) {
			if typos := Scan(check(t, "p.go", src), position).Typos; len(typos) != 1 || typos[0].Meant != "" || typos[0].Err.Remedy == "" {
				t.Errorf("%q: got %v", src, typos)
			}
		}
	}
}

func TestProseIsLeftAlone(t *testing.T) {
	for _, comment := range []string{
		"// Cordon: extension points are listed below.", "// Cordon: client code", "// Cordon extension x",
		"// cordon: drain the node first", "//cordon: drain the node first", "// cordon the node", "// cordon off",
		"// cordon.Event values", "// Gordon: stop", "// cordon: on failure", "// cordon: in use", "// cordon start",
		"// cordon:service marks an interface, which this is not.", "// It is marked //cordon:extension.",
		"// //cordon:extension x", "//\t//cordon:extension x", "/*\n//cordon:extension x\ntype Old struct{}\n*/",
		"// cordon:extension makes its methods exports.\n//\n//cordon:extension x",
		"//cordon:extension x\t// a remark", "//go:generate cordon gen", "// cordon test -run X",
	} {
		for _, src := range spellings(t, comment) {
			if _, err := read(t, "p.go", src); err != nil {
				t.Errorf("%q: %v", src, err)
			}
		}
	}
}
