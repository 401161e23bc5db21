package marshal

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
)

// A type's own JSON and text methods are the kernel's code, which a host cannot run
// while it copies. This file finds them, so that JSON is refused and is never wrong.

// The keys of the annotations. See [Dynamic.Annotated].
const textKey, underlyingKey = "text", "underlying"

// The methods that package json calls, in its order of preference.
var (
	decoders = []string{"UnmarshalJSONFrom", "UnmarshalJSON", "UnmarshalText"}
	encoders = []string{"MarshalJSONTo", "MarshalJSON", "MarshalText"}
	// A map's keys have only those for text.
	keyDecoders, keyEncoders = decoders[2:], encoders[2:]
)

// A typeName identifies a Go type, and the type that mirrors it at the boundary.
type typeName struct{ path, name string }

// libraryMethods has those of the library's types that can cross, for a package that lists none.
var libraryMethods = map[typeName][]string{
	{"log/slog", "Level"}: {"UnmarshalJSON", "UnmarshalText", "MarshalJSON", "MarshalText"},
	{"net", "IP"}:         {"UnmarshalText", "MarshalText"},
}

// A methodTable has the names of the methods that a kernel's types are known to have.
type methodTable struct {
	// byType begins as what the compiler says, by [ir.JSONMethods], and gains each type that is asked about.
	byType map[ir.TypeID][]string
	// reached is for a package from before that list, and has only what its code calls.
	reached map[typeName][]string
}

func newMethodTable(k *ir.Kernel) *methodTable {
	table := &methodTable{map[ir.TypeID][]string{}, map[typeName][]string{}}
	for id := range ir.TypeID(len(k.Types)) {
		if k.JSON(id) != ir.JSONMethods {
			continue
		}
		for _, f := range k.Under(id).Fields {
			const longest = 128 // more than all the names together
			table.byType[k.Under(f.Type).Elem] = strings.Fields(f.Tag[:min(len(f.Tag), longest)])
		}
		return table
	}
	for i := range k.Funcs {
		f := &k.Funcs[i]
		dot := strings.LastIndexByte(f.Name, '.')
		method := f.Name[dot+1:]
		if dot < 0 || !suits(k, method, k.Under(f.Sig)) {
			continue
		}
		name := typeName{k.Packages[f.Pkg].Path, strings.Trim(f.Name[:dot], "(*)")}
		if !slices.Contains(table.reached[name], method) {
			table.reached[name] = append(table.reached[name], method)
		}
	}
	return table
}

// suits reports whether a method is one that package json calls. The receiver is its first parameter.
func suits(k *ir.Kernel, method string, sig *ir.Type) bool {
	switch method {
	case "UnmarshalJSON", "UnmarshalText":
		return len(sig.Params) == 2 && len(sig.Results) == 1 && k.Kind(sig.Params[1]) == ir.Slice
	case "MarshalJSON", "MarshalText":
		return len(sig.Params) == 1 && len(sig.Results) == 2 && k.Kind(sig.Results[0]) == ir.Slice
	case "UnmarshalJSONFrom", "MarshalJSONTo":
		return len(sig.Params) == 2 && len(sig.Results) == 1
	}
	return false
}

// withoutMethods makes JSON stand for the data of values, until the result is called.
func (d *Dynamic) withoutMethods() (restore func()) {
	before := d.skipMethods
	d.skipMethods = true
	return func() { d.skipMethods = before }
}

func (d *Dynamic) nameOf(id ir.TypeID) typeName {
	t := &d.k.Types[id]
	return typeName{d.k.Packages[t.Pkg].Path, t.Name}
}

// isRawMessage reports whether a type is json.RawMessage, which from Go 1.27 is an alias.
func (d *Dynamic) isRawMessage(id ir.TypeID) bool {
	name := d.nameOf(id)
	return !d.Recorded && d.leafType(id) == bytesType &&
		(name == typeName{"encoding/json", "RawMessage"} || name == typeName{"encoding/json/jsontext", "Value"})
}

func (d *Dynamic) isNumber(id ir.TypeID) bool {
	return !d.Recorded && d.k.Kind(id) == ir.String && d.nameOf(id) == typeName{"encoding/json", "Number"}
}

// method returns the first of some methods that a type has, or "".
func (d *Dynamic) method(id ir.TypeID, wanted ...string) string {
	if d.Recorded || d.skipMethods || id < ir.FirstType || d.isRawMessage(id) || d.isNumber(id) {
		return ""
	}
	if d.methods == nil {
		d.methods = newMethodTable(d.k)
	}
	has, ok := d.methods.byType[id]
	if !ok {
		name := d.nameOf(id)
		has = slices.Concat(d.methods.reached[name], libraryMethods[name])
		d.methods.byType[id] = has
	}
	for _, method := range wanted {
		if slices.Contains(has, method) {
			return method
		}
	}
	return ""
}

// decoder names the method by which package json would read a type, or a map's keys. It is "" if there is none.
func (d *Dynamic) decoder(id ir.TypeID) string {
	if method := d.method(id, decoders...); method != "" {
		return method
	}
	if key, _, ok := mapParts(d.k, id); ok && d.k.Wire(id) == ir.WireMap {
		return d.ofPart(key, keyDecoders)
	}
	return ""
}

// encoder is decoder for writing. Bytes that have methods make a list, and not base64.
func (d *Dynamic) encoder(id ir.TypeID) string {
	if method := d.method(id, encoders...); method != "" {
		return method
	}
	if key, _, ok := mapParts(d.k, id); ok && d.k.Wire(id) == ir.WireMap {
		return d.ofPart(key, keyEncoders)
	}
	if d.leafType(id) == bytesType {
		return d.ofPart(d.k.Under(id).Elem, encoders)
	}
	return ""
}

// ofPart is method, with the name of the type before it.
func (d *Dynamic) ofPart(id ir.TypeID, wanted []string) string {
	if method := d.method(id, wanted...); method != "" {
		return TypeString(d.k, id) + "." + method
	}
	return ""
}

// zeroMethod reports whether the option omitzero would ask a method of the kernel's about a field.
func (d *Dynamic) zeroMethod(id ir.TypeID) bool { return d.method(d.pointee(id), "IsZero") != "" }

// annotation returns the JSON that v marks as a value's data, or nil.
func (d *Dynamic) annotation(id ir.TypeID, v *jsondoc.Value) *jsondoc.Value {
	if inner := soleMember(v, underlyingKey); inner != nil && d.Annotated && (d.decoder(id) != "" || d.encoder(id) != "") {
		return inner
	}
	return nil
}

func (d *Dynamic) cannotDecode(id ir.TypeID, method string) error {
	problem := fmt.Sprintf("has the type %s, which package json reads with the method %s", TypeString(d.k, id), method)
	switch {
	case d.Annotated:
		problem += fmt.Sprintf(`; a stub cannot run that, so give the data as {%q: VALUE}`, underlyingKey)
	case d.Strict:
		problem += "; this package cannot run that for its settings, so rebuild it with this release of Cordon"
	default:
		problem += "; only the plugin can run that, so " + useOtherCall
	}
	return &mismatch{problem: problem}
}

func (d *Dynamic) cannotEncode(id ir.TypeID, method string) error {
	const format = "has the type %s, which package json writes with the method %s; only the plugin can run that, so %s"
	return &mismatch{problem: fmt.Sprintf(format, TypeString(d.k, id), method, useOtherCall)}
}

const useOtherCall = "use Call or a generated client, or have the export convert it from or to a json.RawMessage"

// CheckJSON returns an error if [Dynamic.AppendJSON] could need a method of the kernel's for a value
// of a type. It needs no memory. The error names the part at fault, by a path that begins with name.
func (d *Dynamic) CheckJSON(id ir.TypeID, name string) error {
	type part struct {
		id    ir.TypeID
		step  string
		outer *part
	}
	refuse := func(p *part, err error) error {
		for steps := 0; p.outer != nil; p, steps = p.outer, steps+1 {
			if steps < maxEmbedding {
				err = within(p.step, err)
			}
		}
		return within(name, err)
	}
	seen := map[ir.TypeID]bool{}
	for todo := []*part{{id: id}}; len(todo) > 0; todo = todo[1:] {
		p := todo[0]
		if p.id < ir.FirstType || seen[p.id] {
			continue
		}
		seen[p.id] = true
		if method := d.encoder(p.id); method != "" {
			return refuse(p, d.cannotEncode(p.id, method))
		}
		switch _, elem, isMap := mapParts(d.k, p.id); {
		case isMap && d.k.Wire(p.id) == ir.WireMap:
			todo = append(todo, &part{elem, "[]", p})
		case d.k.Kind(p.id) == ir.Pointer:
			todo = append(todo, &part{d.k.Under(p.id).Elem, "", p})
		case d.k.Kind(p.id) != ir.Struct:
			todo = append(todo, &part{d.k.Under(p.id).Elem, "[]", p})
		default:
			for _, f := range d.k.Under(p.id).Fields {
				tag := reflect.StructTag(f.Tag).Get("json")
				if f.Pkg != ir.NoPkg || tag == "-" {
					continue
				}
				field := &part{f.Type, "." + f.Name, p}
				if d.newMember(f, tag).omitZero && d.zeroMethod(f.Type) {
					return refuse(field, d.cannotEncode(f.Type, "IsZero"))
				}
				todo = append(todo, field)
			}
		}
	}
	return nil
}
