package ir

import "slices"

// A Kernel is a whole plugin, with the library code that it reaches.
type Kernel struct {
	// Name is the import path of the plugin's own package.
	Name string

	Packages  []Package // entry 0 is NoPkg, and empty
	Files     []string  // source files, never absolute; entry 0 is empty
	Strings   []string  // constants of OpString
	Types     []Type    // begins with Predeclared()
	Selectors []Selector
	Globals   []Global
	Externs   []Extern
	Funcs     []Func
	Exports   []Export

	// Init runs once before any export. It takes and returns nothing, and may be NoFunc.
	Init FuncID
}

// A PkgID indexes [Kernel.Packages].
type PkgID uint32

// NoPkg is the package of predeclared and exported names.
const NoPkg PkgID = 0

// A Package is a Go package that contributes to a kernel.
type Package struct {
	Path string
	Name string
	// Library marks the standard library, the SDK and the guest runtime. The
	// label is the file's own claim, so it must never confer authority.
	Library bool
	// Support marks the library packages that only the compiler names, such as the
	// guest runtime. Access rules do not apply to their symbols.
	Support bool
}

// A FuncID indexes [Kernel.Funcs].
type FuncID int32

// NoFunc stands for an absent function.
const NoFunc FuncID = -1

// A Func is a function, a method or the body of a closure.
type Func struct {
	Pkg PkgID
	// Name is as in a Go traceback, less the package: F, T.M, (*T).M, F.func1 or F[...].
	Name string
	Pos  Pos
	// Wrapper marks code that the compiler made. Stack traces and OpCallers omit it.
	Wrapper bool
	// Sig is an unnamed Signature. A method's receiver is its first parameter.
	Sig TypeID
	// TypeArgs are those of an instance of a generic function. Only access rules read them.
	TypeArgs []TypeID
	// Captures counts the values that OpClosure binds. A function that has any
	// is only ever called through a closure.
	Captures int
	// Regs gives each register's type: the captures, the parameters, then the rest.
	Regs []TypeID
	// Code is the body. Running off its end returns zero values.
	Code []Instr
}

// A Reg indexes [Func.Regs].
type Reg uint32

// An Instr is one instruction. [Op.Info] gives the meaning of its parts.
type Instr struct {
	Op   Op
	Pos  Pos
	Aux  uint64
	Args []Reg
	Defs []Reg
}

// A Pos is a line of source. The zero Pos is unknown.
type Pos struct {
	File uint32 // indexes Kernel.Files
	Line uint32
}

// A GlobalID indexes [Kernel.Globals].
type GlobalID uint32

// A Global is a package variable, or unnamed storage that static data points to.
type Global struct {
	Pkg  PkgID
	Name string
	Pos  Pos // for the errors of access rules; library variables need none
	Type TypeID
	Init Data
}

// A Form says how a [Data] gives its value.
type Form uint8

// The forms of static data, each with the types that it can have.
const (
	FormZero  Form = iota // any type
	FormBits              // boolean, integer or float: Bits, as for OpConst
	FormText              // string, or an array of bytes that begins with Text
	FormElems             // struct, array or complex: the leading Elems; the rest is zero
	FormAddr              // pointer to the global numbered Bits
	FormSlice             // slice of the whole of the array global numbered Bits
	FormFunc              // the function numbered Bits, which captures nothing
	FormBox               // interface that holds Elems[0], of the type numbered Bits
)

// Data is a value that exists before any code runs. Its type comes from its place.
type Data struct {
	Form  Form
	Bits  uint64
	Text  string
	Elems []Data
}

// An Extern is a function that the host must provide. It is a kernel's only authority.
type Extern struct {
	ID           string
	Major, Minor uint32 // the binding's version that the kernel was built against
	Sig          TypeID // an unnamed Signature of types that can cross to the host
	Capability   string
	Effects      Effects
	Async        bool
}

// An Export is a function that the host may call.
type Export struct {
	// Extension is the name in a //cordon:extension directive and Receiver is the
	// type that carries it. Both are empty for a plain function.
	Extension, Receiver string
	Name                string
	// Func captures nothing, and has only types that can cross to the host.
	Func FuncID
	Duty
}

// FullName returns the name that tells an export from all others.
func (e *Export) FullName() string {
	if e.Extension == "" {
		return e.Name
	}
	return e.Extension + "." + e.Name
}

// Under returns the structure of type id: its underlying type.
func (k *Kernel) Under(id TypeID) *Type {
	t := &k.Types[id]
	if t.Named() {
		return &k.Types[t.Underlying]
	}
	return t
}

// Kind returns the kind of type id.
func (k *Kernel) Kind(id TypeID) Kind { return k.Types[id].Kind }

// Method finds a selector among the methods of a type that is not an interface.
func (k *Kernel) Method(id TypeID, sel SelectorID) (Method, bool) {
	methods := k.Types[id].Methods
	i, ok := slices.BinarySearchFunc(methods, sel, func(m Method, sel SelectorID) int {
		return int(m.Selector) - int(sel)
	})
	if !ok {
		return Method{}, false
	}
	return methods[i], true
}

// Missing returns a method that the interface iface requires and type id lacks.
func (k *Kernel) Missing(id, iface TypeID) (sel SelectorID, missing bool) {
	for _, sel := range k.Under(iface).Requires {
		var ok bool
		if k.Kind(id) == Interface {
			_, ok = slices.BinarySearch(k.Under(id).Requires, sel)
		} else {
			_, ok = k.Method(id, sel)
		}
		if !ok {
			return sel, true
		}
	}
	return 0, false
}

// Promotes reports whether a struct from OpMakeStruct has a method that its first field
// has. The runtime's hidden methods are for one type alone.
func (k *Kernel) Promotes(sel SelectorID) bool { return !k.Packages[k.Selectors[sel].Pkg].Support }

// PackagePath returns a package's path as reflection gives it.
func (k *Kernel) PackagePath(id PkgID) string {
	if k.Packages[id].Name == "main" {
		return "main"
	}
	return k.Packages[id].Path
}

// FuncName returns a function's qualified name, as in a Go traceback.
func (k *Kernel) FuncName(id FuncID) string {
	f := &k.Funcs[id]
	switch pkg := k.Packages[f.Pkg]; {
	case f.Pkg == NoPkg:
		return f.Name
	case pkg.Name == "main":
		return "main." + f.Name
	default:
		return pkg.Path + "." + f.Name
	}
}

// Underlying returns the id of a type's underlying type.
func (k *Kernel) Underlying(id TypeID) TypeID {
	if t := &k.Types[id]; t.Named() {
		return t.Underlying
	}
	return id
}

// Uses reports whether any function has one of the operations.
func (k *Kernel) Uses(ops ...Op) bool {
	for i := range k.Funcs {
		for j := range k.Funcs[i].Code {
			if slices.Contains(ops, k.Funcs[i].Code[j].Op) {
				return true
			}
		}
	}
	return false
}

// StaticFuncs calls visit for each function value in static data.
func (k *Kernel) StaticFuncs(visit func(FuncID)) {
	var walk func(d *Data)
	walk = func(d *Data) {
		if d.Form == FormFunc {
			visit(FuncID(d.Bits))
		}
		for i := range d.Elems {
			walk(&d.Elems[i])
		}
	}
	for i := range k.Globals {
		walk(&k.Globals[i].Init)
	}
}

// Fork returns a kernel that shares all of k's contents, but whose functions can be given other bodies.
func (k *Kernel) Fork() *Kernel {
	fork := *k
	fork.Funcs, fork.Types = slices.Clone(k.Funcs), slices.Clip(k.Types)
	return &fork
}

// DropCode frees the globals and the bodies of all functions, which leaves k fit only to be read for its other tables.
func (k *Kernel) DropCode() {
	k.Globals = nil
	for i := range k.Funcs {
		k.Funcs[i].Regs, k.Funcs[i].Code = nil, nil
	}
}
