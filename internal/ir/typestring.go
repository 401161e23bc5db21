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
	return k.Spell(id, func(id TypeID) *Type { return &k.Types[id] }, maxTypeString)
}

// Spell is TypeString for a table of types that may extend the kernel's, with a limit on the length.
func (k *Kernel) Spell(id TypeID, table func(TypeID) *Type, limit int) string {
	w := typeWriter{k: k, table: table, limit: limit}
	w.typ(id)
	return diag.Clip(w.String(), limit)
}

type typeWriter struct {
	strings.Builder
	k            *Kernel
	table        func(TypeID) *Type
	limit, depth int
}

func (w *typeWriter) put(parts ...string) {
	for _, s := range parts {
		w.WriteString(s[:min(len(s), max(0, w.limit+1-w.Len()))])
	}
}

func (w *typeWriter) name(pkg PkgID, name string) {
	if pkg != NoPkg {
		w.put(w.k.Packages[pkg].Name, ".")
	}
	w.put(name)
}

func (w *typeWriter) typ(id TypeID) {
	if w.Len() > w.limit {
		return
	}
	if w.depth == maxTypeString {
		w.put("...")
		return
	}
	w.depth++
	defer func() { w.depth-- }()
	t := w.table(id)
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
		if elem := w.table(t.Elem); !elem.Named() && elem.Kind == Chan && elem.Dir == RecvDir {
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
	for i := 0; i < n && w.Len() <= w.limit; i++ {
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
	for i := 0; i < len(ids) && w.Len() <= w.limit; i++ {
		if i > 0 {
			w.put(", ")
		}
		id := ids[i]
		if variadic && i == len(ids)-1 {
			w.put("...")
			if w.table(id).Named() {
				id = w.table(id).Underlying
			}
			id = w.table(id).Elem
		}
		w.typ(id)
	}
	w.put(")")
}
