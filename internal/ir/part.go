package ir

// NumParts returns the number of fields in a struct, or halves in a complex number.
func (t *Type) NumParts() int {
	if t.Kind.IsComplex() {
		return 2
	}
	return len(t.Fields)
}

// Part returns the type of a struct's field i, which must exist, of half a
// complex number, or of an array's elements.
func (t *Type) Part(i int) TypeID {
	switch t.Kind {
	case Complex64:
		return TFloat32
	case Complex128:
		return TFloat64
	case Struct:
		return t.Fields[i].Type
	}
	return t.Elem
}
