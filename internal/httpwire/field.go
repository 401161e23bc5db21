package httpwire

import "slices"

// A Field is one step in changing a header. A whole header is the steps that make it from nothing.
type Field struct {
	Op          Op
	Name, Value string
}

// An Op is what a [Field] does to the values of its name.
type Op uint8

// The operations.
const (
	Set Op = iota
	Add    // to the values of the field before
	// Blank leaves the name with no values, which tells net/http not to supply one.
	Blank
	Delete
)

// Flatten returns the whole of a header.
func Flatten(h map[string][]string) []Field {
	if len(h) == 0 {
		return nil
	}
	fields := make([]Field, 0, len(h))
	for name, values := range h {
		fields = appendValues(fields, name, values)
	}
	return fields
}

func appendValues(fields []Field, name string, values []string) []Field {
	if len(values) == 0 {
		return append(fields, Field{Blank, name, ""})
	}
	op := Set
	for _, value := range values {
		fields, op = append(fields, Field{op, name, value}), Add
	}
	return fields
}

// Size returns about how much memory fields take once they are in a map.
func Size(fields []Field) (size int64) {
	const overhead = 96
	for i := range fields {
		size += int64(overhead + len(fields[i].Name) + len(fields[i].Value))
	}
	return size
}

// Build returns the header that fields make.
func Build(fields []Field) map[string][]string {
	h := make(map[string][]string, len(fields))
	Apply(h, fields)
	return h
}

// Apply changes h. An Add that follows nothing of its name is a Set.
func Apply(h map[string][]string, fields []Field) {
	values := make([]string, len(fields))
	for len(fields) > 0 {
		n := span(fields)
		switch f := &fields[0]; f.Op {
		case Delete:
			delete(h, f.Name)
		case Blank:
			h[f.Name] = nil
		default:
			for i := range n {
				values[i] = fields[i].Value
			}
			h[f.Name] = values[:n:n]
		}
		fields, values = fields[n:], values[n:]
	}
}

// span counts the leading fields that make one change.
func span(fields []Field) int {
	n := 1
	for n < len(fields) && fields[n].Op == Add && fields[n].Name == fields[0].Name {
		n++
	}
	return n
}

// Changes returns what makes h of a header that was flattened to old.
func Changes(old []Field, h map[string][]string) (changes []Field) {
	kept := 0
	for rest := old; len(rest) > 0; {
		n := span(rest)
		name := rest[0].Name
		if values, ok := h[name]; !ok {
			changes = append(changes, Field{Delete, name, ""})
		} else if kept++; !spells(rest[:n], values) {
			changes = appendValues(changes, name, values)
		}
		rest = rest[n:]
	}
	if kept == len(h) {
		return changes
	}
	const few = 32 // to search
	var index map[string]bool
	if len(old) > few {
		index = make(map[string]bool, len(old))
		for i := range old {
			index[old[i].Name] = true
		}
	}
	for name, values := range h {
		if index != nil && !index[name] || index == nil && !hasName(old, name) {
			changes = appendValues(changes, name, values)
		}
	}
	return changes
}

func hasName(fields []Field, name string) bool {
	for i := range fields {
		if fields[i].Name == name {
			return true
		}
	}
	return false
}

func spells(fields []Field, values []string) bool {
	if fields[0].Op == Blank {
		return len(values) == 0
	}
	return slices.EqualFunc(fields, values, func(f Field, value string) bool { return f.Value == value })
}

// A Mirror remembers what the other side knows of a header.
type Mirror struct{ Known []Field }

// Send returns the changes to h that the other side has yet to hear of.
func (m *Mirror) Send(h map[string][]string) []Field {
	changes := Changes(m.Known, h)
	if len(changes) > 0 && len(m.Known) == 0 {
		m.Known = changes
	} else if len(changes) > 0 {
		m.Known = Flatten(h)
	}
	return changes
}

// Receive applies the other side's changes to h, which must have none that are unsent.
func (m *Mirror) Receive(h map[string][]string, changes []Field) {
	if len(changes) > 0 {
		Apply(h, changes)
		m.Known = Flatten(h)
	}
}
