package amd64

import (
	"encoding/binary"

	"github.com/cordon/cordon/internal/wasm"
)

// A Module is an index of lowered code. It is safe for concurrent use.
type Module struct {
	// Elements gives the function for each index of the table.
	Elements []uint32
	// Imports and Globals are counts. Exports gives the index of each function or global.
	Imports, Globals int
	Exports          map[string]uint32
	// Overflow is the most values of one call that can pass in the control block.
	Overflow int

	text  []byte
	sigs  []signature
	funcs []function // the imports first
}

type signature struct{ params, results []byte }

type function struct{ sig, from, to uint32 }

// Funcs counts the functions, with the imports.
func (m *Module) Funcs() int { return len(m.funcs) }

// Parse indexes what package wasm has encoded, and keeps it.
func Parse(text []byte) *Module {
	const header = 8
	const types, imports, funcs, globals, exports, elements, code = 1, 2, 3, 6, 7, 9, 10
	m := &Module{text: text, Exports: map[string]uint32{}}
	for r := (reader{text, header}); r.at < len(text); {
		id, size := r.byte(), int(r.unsigned())
		end := r.at + size
		for i := range int(r.unsigned()) {
			switch id {
			case types:
				r.byte()
				s := signature{r.bytes(), r.bytes()}
				m.sigs, m.Overflow = append(m.sigs, s), max(m.Overflow, len(s.params), len(s.results))
			case imports:
				_, _, _ = r.bytes(), r.bytes(), r.byte()
				m.Imports++
				fallthrough
			case funcs:
				m.funcs = append(m.funcs, function{sig: r.unsigned()})
			case globals:
				m.Globals++
			case exports:
				name, _ := r.bytes(), r.byte()
				m.Exports[string(name)] = r.unsigned()
			case elements:
				r.at += 4 // the table, and the offset 0
				m.Elements = make([]uint32, r.unsigned())
				for j := range m.Elements {
					m.Elements[j] = r.unsigned()
				}
			case code:
				body, f := r.bytes(), &m.funcs[m.Imports+i]
				f.from, f.to = uint32(r.at-len(body)), uint32(r.at)
			}
		}
		r.at = end
	}
	return m
}

type reader struct {
	text []byte
	at   int
}

func (r *reader) byte() byte {
	r.at++
	return r.text[r.at-1]
}

func (r *reader) unsigned() uint32 {
	if b := r.text[r.at]; b < 0x80 {
		r.at++
		return uint32(b)
	}
	n, size := binary.Uvarint(r.text[r.at:])
	r.at += size
	return uint32(n)
}

func (r *reader) signed() (n int64) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if b < 0x80 {
			return n | int64(int8(b<<1)>>1)<<shift
		}
		n |= int64(b&0x7f) << shift
	}
}

func (r *reader) take(n int) []byte {
	r.at += n
	return r.text[r.at-n : r.at]
}

func (r *reader) bytes() []byte { return r.take(int(r.unsigned())) }

// The instructions that package wasm writes by methods.
const (
	wasmRare         wasm.Op = 0x01
	wasmBlock        wasm.Op = 0x02
	wasmLoop         wasm.Op = 0x03
	wasmIf           wasm.Op = 0x04
	wasmEnd          wasm.Op = 0x0b
	wasmBr           wasm.Op = 0x0c
	wasmBrIf         wasm.Op = 0x0d
	wasmBrTable      wasm.Op = 0x0e
	wasmCall         wasm.Op = 0x10
	wasmCallIndirect wasm.Op = 0x11
	wasmGet          wasm.Op = 0x20
	wasmSet          wasm.Op = 0x21
	wasmTee          wasm.Op = 0x22
	wasmGetGlobal    wasm.Op = 0x23
	wasmSetGlobal    wasm.Op = 0x24
	wasmI32          wasm.Op = 0x41
	wasmI64          wasm.Op = 0x42
	wasmF32          wasm.Op = 0x43
	wasmF64          wasm.Op = 0x44
	wasmCopy         wasm.Op = 0xfc0a
	wasmFill         wasm.Op = 0xfc0b
)

// next reads an instruction. The immediate of a br_table is where its labels are.
func (r *reader) next() (op wasm.Op, imm int64) {
	switch op = wasm.Op(r.byte()); op {
	case wasmGet, wasmSet, wasmTee, wasmBr, wasmBrIf, wasmCall, wasmGetGlobal, wasmSetGlobal:
		imm = int64(r.unsigned())
	case wasmBlock, wasmLoop, wasmIf, wasmI32, wasmI64:
		imm = r.signed()
	case wasmCallIndirect:
		imm = int64(r.unsigned())
		r.at++
	case wasmBrTable:
		imm = int64(r.at)
		for range r.unsigned() + 1 {
			r.unsigned()
		}
	case wasmF32:
		imm = int64(binary.LittleEndian.Uint32(r.take(4)))
	case wasmF64:
		imm = int64(binary.LittleEndian.Uint64(r.take(8)))
	case 0xfc:
		switch op = op<<8 | wasm.Op(r.byte()); op {
		case wasmCopy:
			r.at += 2
		case wasmFill:
			r.at++
		}
	default:
		if op >= wasm.I32Load && op <= wasm.I64Store32 {
			r.at++
			imm = int64(r.unsigned())
		}
	}
	return op, imm
}

func isFloat(t byte) bool { return wasm.Type(t) == wasm.F32 || wasm.Type(t) == wasm.F64 }
