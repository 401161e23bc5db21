// Package wasm writes the part of WebAssembly's binary format that lowering needs.
// It checks nothing: wazero validates what it is given.
package wasm

import (
	"encoding/binary"
	"slices"
)

// A Type is a value type.
type Type byte

// The value types.
const (
	I32 Type = 0x7f
	I64 Type = 0x7e
	F32 Type = 0x7d
	F64 Type = 0x7c
)

// A Sig is the index of a function type in its module.
type Sig uint32

// A Func is the index of a function in its module.
type Func uint32

// A Global is the index of a global in its module.
type Global uint32

// A Module has one memory and one table of functions.
type Module struct {
	sigIndex map[string]Sig
	sigs     [][]byte
	imports  [][]byte
	funcs    [][]byte
	bodies   [][]byte
	globals  [][]byte
	exports  [][]byte
	table    [][]byte
	size     int
	moves    int
}

// Sig returns the index of a function type.
func (m *Module) Sig(params, results []Type) Sig {
	b := []byte{0x60}
	for _, list := range [][]Type{params, results} {
		b = unsigned(b, uint32(len(list)))
		for _, t := range list {
			b = append(b, byte(t))
		}
	}
	sig, ok := m.sigIndex[string(b)]
	if !ok {
		if m.sigIndex == nil {
			m.sigIndex = map[string]Sig{}
		}
		sig = Sig(len(m.sigs))
		m.sigIndex[string(b)] = sig
		m.sigs = append(m.sigs, b)
		m.size += len(b)
	}
	return sig
}

// Import adds an imported function. All imports must precede the first Declare.
func (m *Module) Import(module, name string, sig Sig) Func {
	m.imports = append(m.imports, unsigned(append(text(text(nil, module), name), 0), uint32(sig)))
	return Func(len(m.imports) - 1)
}

// Declare adds a function, which must be defined before Encode.
func (m *Module) Declare(sig Sig) Func {
	m.funcs = append(m.funcs, unsigned(nil, uint32(sig)))
	m.bodies = append(m.bodies, nil)
	return Func(len(m.imports) + len(m.funcs) - 1)
}

// Define gives a function its body.
func (m *Module) Define(f Func, c *Code) {
	var runs [][]byte
	for rest := c.locals[c.params:]; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0] {
			n++
		}
		runs = append(runs, append(unsigned(nil, uint32(n)), byte(rest[0])))
		rest = rest[n:]
	}
	head := vector(nil, runs)
	body := unsigned(make([]byte, 0, len(head)+len(c.b)+6), uint32(len(head)+len(c.b)+1))
	body = append(append(append(body, head...), c.b...), opEnd)
	m.bodies[int(f)-len(m.imports)] = body
	m.size += len(body) - c.aside
	m.moves += c.flow.moves + c.flow.targets
}

// Size returns about how many bytes the module has so far.
func (m *Module) Size() int { return m.size }

// Moves counts the copies where paths meet, and the targets of branch tables. Each
// takes native code that the module's size does not show.
func (m *Module) Moves() int { return m.moves }

// NumFuncs counts the declared functions.
func (m *Module) NumFuncs() int { return len(m.funcs) }

// Export exports a function.
func (m *Module) Export(name string, f Func) {
	m.exports = append(m.exports, unsigned(append(text(nil, name), 0), uint32(f)))
}

// Global adds and exports a mutable global that starts as zero.
func (m *Module) Global(name string, t Type) Global {
	g := Global(len(m.globals))
	m.globals = append(m.globals, append(append([]byte{byte(t), 1}, NewCode().Const(t, 0).b...), opEnd))
	m.exports = append(m.exports, unsigned(append(text(nil, name), 3), uint32(g)))
	return g
}

// Element adds a function to the table, and returns its index there.
func (m *Module) Element(f Func) uint32 {
	m.table = append(m.table, unsigned(nil, uint32(f)))
	return uint32(len(m.table) - 1)
}

// Encode returns the binary. Its memory starts with one page.
func (m *Module) Encode() []byte {
	room := 128 // for the sections' heads
	for _, item := range slices.Concat(m.sigs, m.imports, m.funcs, m.globals, m.exports, m.table, m.bodies) {
		room += len(item)
	}
	b := append(make([]byte, 0, room), "\x00asm\x01\x00\x00\x00"...)
	section := func(id byte, items ...[]byte) {
		size := len(unsigned(nil, uint32(len(items))))
		for _, item := range items {
			size += len(item)
		}
		b = vector(unsigned(append(b, id), uint32(size)), items)
	}
	section(1, m.sigs...)
	section(2, m.imports...)
	section(3, m.funcs...)
	section(4, unsigned([]byte{0x70, 0}, uint32(len(m.table))))
	section(5, []byte{0, 1})
	if len(m.globals) > 0 {
		section(6, m.globals...)
	}
	section(7, m.exports...)
	section(9, vector([]byte{0, opI32Const, 0, opEnd}, m.table))
	section(10, m.bodies...)
	return b
}

func unsigned(b []byte, n uint32) []byte { return binary.AppendUvarint(b, uint64(n)) }

func signed(b []byte, n int64) []byte {
	for ; n < -64 || n >= 64; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n)&0x7f)
}

func text(b []byte, s string) []byte { return append(unsigned(b, uint32(len(s))), s...) }

func vector(b []byte, items [][]byte) []byte {
	b = unsigned(b, uint32(len(items)))
	for _, item := range items {
		b = append(b, item...)
	}
	return b
}
