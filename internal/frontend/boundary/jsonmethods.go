package boundary

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/ir"
)

const jsonSource = `package json

type Value struct{ Path, Text string }

type String struct{ Path, Text string }
`

// jsonPackage adds the package [ir.JSONPath] to the program, the first time.
func (g *generator) jsonPackage() *types.Package {
	if g.jsonPkg == nil {
		pkg, err := g.prog.AddPackage(ir.JSONPath, jsonSource, nil)
		if err != nil {
			panic(diag.Errorf(diag.Internal, "the JSON package is wrong: %v", err))
		}
		g.jsonPkg = pkg.Types
	}
	return g.jsonPkg
}

// jsonSignatures has the methods that package encoding/json calls.
var jsonSignatures = map[string]string{
	"UnmarshalJSONFrom": "(*encoding/json/jsontext.Decoder) (error)",
	"UnmarshalJSON":     "([]uint8) (error)",
	"UnmarshalText":     "([]uint8) (error)",
	"MarshalJSONTo":     "(*encoding/json/jsontext.Encoder) (error)",
	"MarshalJSON":       "() ([]uint8, error)",
	"MarshalText":       "() ([]uint8, error)",
	"IsZero":            "() (bool)",
}

// jsonMethods lists those of them that a variable of type t has, in order of name.
func jsonMethods(t types.Type) (names []string) {
	for sel := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		name, sig := sel.Obj().Name(), sel.Type().(*types.Signature)
		if want, ok := jsonSignatures[name]; ok && !sig.Variadic() && want == spellTuple(sig.Params())+" "+spellTuple(sig.Results()) {
			names = append(names, name)
		}
	}
	return names
}

func spellTuple(vars *types.Tuple) string {
	return "(" + list(slices.Collect(vars.Variables()), func(_ int, t types.Type) string { return spellUnaliased(t) }) + ")"
}

func spellUnaliased(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	case *types.Slice:
		return "[]" + spellUnaliased(t.Elem())
	case *types.Pointer:
		return "*" + spellUnaliased(t.Elem())
	default:
		return t.String()
	}
}

// hostKnows reports whether t is one of the types whose JSON methods a host has for itself.
func hostKnows(t types.Type) bool {
	switch types.Unalias(t).String() {
	case "time.Time", "encoding/json.Number", "encoding/json.RawMessage", "encoding/json/jsontext.Value":
		return true
	}
	return false
}

// ownMethods is jsonMethods, less what the host knows.
func ownMethods(t types.Type) []string {
	if hostKnows(t) {
		return nil
	}
	return jsonMethods(t)
}

// noteMethods remembers the JSON methods of the types in a signature that crosses.
func (g *generator) noteMethods(params []*types.Var, sig contract.Signature) {
	var todo []types.Type
	for _, v := range slices.Concat(params, sig.Results) {
		todo = append(todo, v.Type())
	}
	for ; len(todo) > 0; todo = todo[1:] {
		t := types.Unalias(todo[0])
		if g.noted.Set(t, true) != nil {
			continue
		}
		if len(ownMethods(t)) > 0 {
			g.withMethods = append(g.withMethods, t)
		}
		todo = append(todo, parts(t)...)
	}
}

// listMethods makes the type [ir.JSONMethods], if it has anything to say. A kernel
// holds only the methods that it calls, so a host could not find them for itself.
func (g *generator) listMethods() {
	var fields []*types.Var
	var tags []string
	for i, t := range g.withMethods {
		fields = append(fields, types.NewField(token.NoPos, g.jsonPackage(), fmt.Sprint("T", i), types.NewPointer(g.wire(t)), false))
		tags = append(tags, strings.Join(ownMethods(t), " "))
	}
	if len(fields) > 0 {
		name := types.NewTypeName(token.NoPos, g.jsonPackage(), ir.JSONMethods, nil)
		g.entry.Types = append(g.entry.Types, types.NewNamed(name, types.NewStruct(fields, tags), nil))
	}
}
