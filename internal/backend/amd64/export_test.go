package amd64

import "github.com/cordon/cordon/internal/wasm"

// NoteOps adds the instructions of a module to a set.
func (m *Module) NoteOps(ops map[wasm.Op]bool) {
	for _, f := range m.funcs[m.Imports:] {
		r := reader{m.text[:f.to], int(f.from)}
		for range r.unsigned() { // the locals
			r.unsigned()
			r.byte()
		}
		for r.at < len(r.text) {
			op, _ := r.next()
			ops[op] = true
		}
	}
}
