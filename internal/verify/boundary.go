package verify

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cordon/cordon/internal/ir"
)

// maxName bounds the names that a host matches, prints and logs.
const maxName = 256

func identifier(s string) bool {
	for i, r := range s {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return s != "" && len(s) <= maxName
}

// dotted reports whether s is words of letters, digits, _ and -, joined by dots.
// It leaves out the wildcards and spaces that have a meaning in policies and rules.
func dotted(s string) bool {
	for word := range strings.SplitSeq(s, ".") {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool {
			return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		}) {
			return false
		}
	}
	return len(s) <= maxName
}

// externs needs to know which externs the code calls.
func (v *verifier) externs() {
	seen := map[string]bool{}
	for i, e := range v.k.Externs {
		v.at(inExtern, i)
		if !dotted(e.ID) {
			v.fail("extern.id", "%q is not a binding's id", e.ID)
		}
		if seen[e.ID] {
			v.fail("extern.duplicate", "it is declared twice")
		}
		seen[e.ID] = true
		if e.Capability != "" && !dotted(e.Capability) {
			v.fail("extern.capability", "%q is not a capability's name", e.Capability)
		}
		if unknown := e.Effects &^ ir.AllEffects; unknown != 0 {
			v.fail("extern.effects", "effects %#x are unknown", uint32(unknown))
		}
		if !v.called[i] && !v.optimized {
			v.fail("extern.unused", "no code calls it")
		}
		v.boundary("extern.crossing", e.Sig)
	}
}

func (v *verifier) exports() {
	k := v.k
	seen := map[[2]string]bool{}
	receivers := map[string]string{}
	duties := map[ir.Duty]int{}
	for i, e := range k.Exports {
		v.at(inExport, i)
		if !identifier(e.Name) {
			v.fail("export.name", "%q is not an identifier", e.Name)
		}
		if (e.Extension != "" || e.Receiver != "") && (!dotted(e.Extension) || !identifier(e.Receiver)) {
			v.fail("export.extension", "%q and %q are not the names of an extension and its type", e.Extension, e.Receiver)
		} else if other, ok := receivers[e.Extension]; ok && other != e.Receiver {
			v.fail("export.receiver", "extension %v belongs to both %v and %v", e.Extension, other, e.Receiver)
		} else {
			receivers[e.Extension] = e.Receiver
		}
		if seen[[2]string{e.Extension, e.Name}] {
			v.fail("export.duplicate", "it is declared twice")
		}
		seen[[2]string{e.Extension, e.Name}] = true
		v.closed("export.captures", e.Func)
		v.boundary("export.crossing", k.Funcs[e.Func].Sig)
		v.duty(&k.Exports[i], duties)
	}
	if k.Init != ir.NoFunc {
		v.at(inFunc, int(k.Init))
		v.closed("init.captures", k.Init)
		if sig := &k.Types[k.Funcs[k.Init].Sig]; len(sig.Params)+len(sig.Results) > 0 {
			v.fail("init.signature", "the kernel's initialization cannot take or return values")
		}
	}
}

// boundary checks that the host can copy a signature's values. It looks at
// each type once, so it blames only the first signature that reaches a bad one.
func (v *verifier) boundary(id check, sig ir.TypeID) {
	k := v.k
	if v.crossed[sig] {
		return
	}
	v.crossed[sig] = true
	results := k.Types[sig].Results
	if n := len(results); n > 0 && k.Wire(results[n-1]) == ir.WireError {
		v.wire(results[n-1])
		results = results[:n-1]
	}
	for todo := slices.Concat(k.Types[sig].Params, results); len(todo) > 0; {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		t := k.Under(next)
		if t.Kind != ir.Signature { // whose mark has the meaning above
			if v.crossed[next] {
				continue
			}
			v.crossed[next] = true
		}
		switch wire := k.Wire(next); {
		case wire == ir.WireError:
			v.fail("wire.last", "an error can only be the last result")
		case wire != "" && !v.wire(next):
		case k.Types[next].Named() && t.Kind == ir.Struct:
			todo = append(todo, k.Types[next].Underlying)
		case t.Kind == ir.Array || t.Kind == ir.Slice || t.Kind == ir.Pointer:
			todo = append(todo, t.Elem)
		case t.Kind == ir.Struct:
			for _, f := range t.Fields {
				if f.Pkg == ir.NoPkg {
					todo = append(todo, f.Type)
				}
			}
		case !t.Kind.IsBasic() || t.Kind == ir.Opaque || t.Kind == ir.Ref || t.Kind == ir.Uintptr:
			v.fail(id, "a value of type %v cannot cross to the host", next)
		}
	}
}

type wireField struct {
	name string
	typ  ir.TypeID // NoType for any slice
}

var wireFields = map[string][]wireField{
	ir.WireMap:   {{"Keys", ir.NoType}, {"Values", ir.NoType}},
	ir.WireTime:  {{"Unix", ir.TInt64}, {"Nano", ir.TInt64}, {"Offset", ir.TInt64}, {"Zone", ir.TString}},
	ir.WireError: {{"Failed", ir.TBool}, {"Code", ir.TString}, {"Message", ir.TString}},
}

// wire checks that a wire type has the structure that the host assumes.
func (v *verifier) wire(id ir.TypeID) bool {
	want, ok := wireFields[v.k.Wire(id)]
	ok = ok && slices.EqualFunc(v.k.Under(id).Fields, want, func(f ir.Field, w wireField) bool {
		return f.Name == w.name && !f.Embedded && (f.Type == w.typ || w.typ == ir.NoType && v.k.Kind(f.Type) == ir.Slice)
	})
	if !ok {
		v.fail("wire.structure", "%v is not one of the wire types", id)
	}
	return ok
}
