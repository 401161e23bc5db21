package inspect

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cordon/cordon/internal/ir"
)

// Shared is the row of a [Report] for what belongs to no package.
const Shared = "(shared)"

// A Report says what takes the bytes of a package file. Both lists begin with the largest.
type Report struct {
	// Packages adds up to the size of the file.
	Packages []Share `json:"packages"`
	// Symbols holds the functions and the variables.
	Symbols []Symbol `json:"symbols"`
}

// A Share is one Go package's part of a file.
type Share struct {
	Package string `json:"package"`
	Bytes   int    `json:"bytes"` // the sum of the rest
	Code    int    `json:"code"`
	Data    int    `json:"data"`
	// Other is types and the names of files, and in the Shared row the manifest and the lesser tables.
	Other int `json:"other"`
}

// A Symbol is a function, a variable or a string constant.
type Symbol struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"` // "code" or "data"
	Bytes int    `json:"bytes"`
}

// A counter gives each part of a file to a package and a symbol.
type counter struct {
	k       *ir.Kernel
	sizes   *ir.Sizes
	shares  []Share // by ir.PkgID
	symbols []Symbol
	// Each says which items of a table are counted.
	files, strings, globals []bool
}

// Space measures the file that a kernel was decoded from.
func Space(k *ir.Kernel, file []byte) (Report, error) {
	sizes, err := ir.Measure(file)
	if err != nil {
		return Report{}, err
	}
	c := &counter{
		k: k, sizes: sizes, shares: make([]Share, len(k.Packages)),
		files: make([]bool, len(k.Files)), strings: make([]bool, len(k.Strings)), globals: make([]bool, len(k.Globals)),
	}
	for id, g := range k.Globals {
		if g.Name != "" {
			c.addData(g.Pkg, qualified(k, g.Pkg, g.Name), c.global(id))
		}
	}
	for id := range k.Funcs {
		c.function(id)
	}
	for id, t := range k.Types {
		if t.Named() {
			c.shares[t.Pkg].Other += sizes.Types[id]
		}
	}

	r, rest := Report{Symbols: append([]Symbol{}, c.symbols...)}, len(file)
	for id, s := range slices.Backward(c.shares) {
		s.Package = clip(k.Packages[id].Path)
		if id == int(ir.NoPkg) {
			s.Package, s.Other = Shared, rest-s.Code-s.Data
		}
		s.Bytes = s.Code + s.Data + s.Other
		if s.Bytes > 0 {
			r.Packages, rest = append(r.Packages, s), rest-s.Bytes
		}
	}
	slices.SortStableFunc(r.Packages, func(a, b Share) int { return cmp.Or(b.Bytes-a.Bytes, cmp.Compare(a.Package, b.Package)) })
	slices.SortStableFunc(r.Symbols, func(a, b Symbol) int { return b.Bytes - a.Bytes })
	return r, nil
}

// first reports whether item i was not yet counted, and counts it.
func first(counted []bool, i uint64) bool {
	was := counted[i]
	counted[i] = true
	return !was
}

// global returns the size of a global, with the unnamed storage that it is the first to reach.
func (c *counter) global(id int) (size int) {
	for work := []int{id}; len(work) > 0; {
		id, work = work[len(work)-1], work[:len(work)-1]
		size += c.sizes.Globals[id]
		walkData(c.k, &c.k.Globals[id].Init, c.k.Globals[id].Type, func(d *ir.Data, _ ir.TypeID) {
			if (d.Form == ir.FormAddr || d.Form == ir.FormSlice) && c.k.Globals[d.Bits].Name == "" && first(c.globals, d.Bits) {
				work = append(work, int(d.Bits))
			}
		})
	}
	return size
}

func (c *counter) addData(pkg ir.PkgID, name string, size int) {
	c.shares[pkg].Data += size
	c.symbols = append(c.symbols, Symbol{name, "data", size})
}

// function counts a function, and the constants and the file that it is the first to use.
func (c *counter) function(id int) {
	// A string this long is worth a row. The others share one.
	const long = 256
	fn := &c.k.Funcs[id]
	name, constants := qualified(c.k, fn.Pkg, fn.Name), 0
	c.shares[fn.Pkg].Code += c.sizes.Funcs[id]
	c.symbols = append(c.symbols, Symbol{name, "code", c.sizes.Funcs[id]})
	if first(c.files, uint64(fn.Pos.File)) {
		c.shares[fn.Pkg].Other += c.sizes.Files[fn.Pos.File]
	}
	for i := range fn.Code {
		switch in := &fn.Code[i]; {
		case in.Op == ir.OpGlobal && c.k.Globals[in.Aux].Name == "" && first(c.globals, in.Aux):
			constants += c.global(int(in.Aux))
		case in.Op != ir.OpString || !first(c.strings, in.Aux):
		case c.sizes.Strings[in.Aux] >= long:
			c.addData(fn.Pkg, "the string "+strconv.Quote(c.k.Strings[in.Aux][:min(len(c.k.Strings[in.Aux]), 16)])+"... in "+name, c.sizes.Strings[in.Aux])
		default:
			constants += c.sizes.Strings[in.Aux]
		}
	}
	if constants > 0 {
		c.addData(fn.Pkg, "constants in "+name, constants)
	}
}
