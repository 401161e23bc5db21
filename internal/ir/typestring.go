package ir

import (
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

// maxTypeString bounds a type's spelling, which can be exponential in the size of the table.
const maxTypeString = 4096

// TypeString spells a type as reflect does. A very long spelling is cut short.
func (k *Kernel) TypeString(id TypeID) string {
	w := typeWriter{k: k}
	w.typ(id)
	return diag.Clip(w.String(), maxTypeString)
}

type typeWriter struct {
	strings.Builder
	k *Kernel
}

func (w *typeWriter) put(parts ...string) {
	for _, s := range parts {
		w.WriteString(s[:min(len(s), max(0, maxTypeString+1-w.Len()))])
	}
}

func (w *typeWriter) name(pkg PkgID, name string) {
	if pkg != NoPkg {
		w.put(w.k.Packages[pkg].Name, ".")
	}
	w.put(name)
}

func (w *typeWriter) typ(id TypeID) {
	if w.Len() > maxTypeString {
		return
	}
	t := &w.k.Types[id]
	if t.Named() {
		w.name(t.Pkg, t.Name)
		return
	}
	switch t.Kind {
	case Array:
		w.put("[", strconv.FormatUint(t.Len, 10), "]")
		w.typ(t.Elem)
	case Slice:
		w.put("[]")
		w.typ(t.Elem)
	case Pointer:
		w.put("*")
		w.typ(t.Elem)
	case Map:
		w.put("map[")
		w.typ(t.Key)
		w.put("]")
		w.typ(t.Elem)
	case Chan:
		w.channel(t)
	case Signature:
		w.put("func")
		w.signature(t)
	case Struct:
		w.braces("struct", len(t.Fields), func(i int) { w.field(t.Fields[i]) })
	case Interface:
		w.braces("interface", len(t.Requires), func(i int) {
			sel := w.k.Selectors[t.Requires[i]]
			w.name(sel.Pkg, sel.Name)
			w.signature(&w.k.Types[sel.Sig])
		})
	default:
		w.put(t.Kind.String())
	}
}

func (w *typeWriter) channel(t *Type) {
	switch t.Dir {
	case RecvDir:
		w.put("<-chan ")
	case SendDir:
		w.put("chan<- ")
	default:
		w.put("chan ")
		if elem := &w.k.Types[t.Elem]; !elem.Named() && elem.Kind == Chan && elem.Dir == RecvDir {
			w.put("(")
			defer w.put(")")
		}
	}
	w.typ(t.Elem)
}

func (w *typeWriter) field(f Field) {
	if !f.Embedded {
		w.put(f.Name, " ")
	}
	w.typ(f.Type)
	if f.Tag != "" {
		w.put(" ", strconv.Quote(f.Tag))
	}
}

func (w *typeWriter) braces(keyword string, n int, item func(int)) {
	w.put(keyword, " {")
	for i := 0; i < n && w.Len() <= maxTypeString; i++ {
		if i > 0 {
			w.put(";")
		}
		w.put(" ")
		item(i)
	}
	if n > 0 {
		w.put(" ")
	}
	w.put("}")
}

func (w *typeWriter) signature(t *Type) {
	w.tuple(t.Params, t.Variadic)
	switch len(t.Results) {
	case 0:
	case 1:
		w.put(" ")
		w.typ(t.Results[0])
	default:
		w.put(" ")
		w.tuple(t.Results, false)
	}
}

func (w *typeWriter) tuple(ids []TypeID, variadic bool) {
	w.put("(")
	for i := 0; i < len(ids) && w.Len() <= maxTypeString; i++ {
		if i > 0 {
			w.put(", ")
		}
		id := ids[i]
		if variadic && i == len(ids)-1 {
			w.put("...")
			id = w.k.Under(id).Elem
		}
		w.typ(id)
	}
	w.put(")")
}
