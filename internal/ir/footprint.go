package ir

import "reflect"

// Bytes returns the memory of a list's array, without what its items point to.
func Bytes[T any](list []T) int { return cap(list) * sizeOf[T]() }

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

// Footprint returns the bytes of memory that k holds, apart from its text. The
// text of a decoded kernel is a part of its file.
func (k *Kernel) Footprint() int {
	n := Bytes(k.Packages) + Bytes(k.Files) + Bytes(k.Strings) + Bytes(k.Types) + Bytes(k.Selectors) +
		Bytes(k.Globals) + Bytes(k.Externs) + Bytes(k.Funcs) + Bytes(k.Exports)
	for i := range k.Types {
		t := &k.Types[i]
		n += Bytes(t.Fields) + Bytes(t.Params) + Bytes(t.Results) + Bytes(t.Requires) + Bytes(t.Methods)
	}
	for i := range k.Globals {
		n += k.Globals[i].Init.footprint()
	}
	for i := range k.Funcs {
		n += Bytes(k.Funcs[i].TypeArgs) + k.Funcs[i].Footprint()
	}
	return n
}

// Footprint returns the bytes of memory that f's body holds.
func (f *Func) Footprint() int {
	n := Bytes(f.Regs) + Bytes(f.Code)
	for i := range f.Code {
		n += Bytes(f.Code[i].Args) + Bytes(f.Code[i].Defs)
	}
	return n
}

func (d *Data) footprint() int {
	n := Bytes(d.Elems)
	for i := range d.Elems {
		n += d.Elems[i].footprint()
	}
	return n
}
