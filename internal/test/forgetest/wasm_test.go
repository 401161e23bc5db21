package forgetest

import (
	"encoding/binary"
	"fmt"
)

// This file reads WebAssembly from its specification, and shares nothing with package wasm.

// The opcodes that the tests look at.
const (
	opUnreachable, opBlock, opLoop, opIf, opElse, opEnd = 0x00, 0x02, 0x03, 0x04, 0x05, 0x0b
	opBr, opBrIf, opBrTable, opReturn                   = 0x0c, 0x0d, 0x0e, 0x0f
	opCall, opCallIndirect                              = 0x10, 0x11
	opLocalGet, opLocalTee, opI32Const, opI32Eqz        = 0x20, 0x22, 0x41, 0x45
	opI32LtS, opI32GeS, opI32Sub, opI32And, opI32Or     = 0x48, 0x4e, 0x6b, 0x71, 0x72
)

type module struct {
	imports []string // the names of the first functions
	bodies  [][]instruction
	table   []int64
}

type instruction struct {
	op         byte
	immediates []int64
	offset     int // in the module
}

// A reader panics at anything that it does not know.
type reader struct {
	data []byte
	at   int
}

func (r *reader) byte() byte {
	r.at++
	return r.data[r.at-1]
}

func (r *reader) unsigned() int64 {
	x, n := binary.Uvarint(r.data[r.at:])
	r.at += n
	return int64(x)
}

func (r *reader) signed() int64 {
	start := r.at
	x := r.unsigned()
	spare := max(64-7*(r.at-start), 0)
	return x << spare >> spare
}

func (r *reader) skipLEB() {
	for r.byte() >= 0x80 {
	}
}

func (r *reader) name() string {
	n := int(r.unsigned())
	r.at += n
	return string(r.data[r.at-n : r.at])
}

func (r *reader) expect(bytes ...byte) {
	for _, want := range bytes {
		if got := r.byte(); got != want {
			panic(fmt.Sprintf("byte %d is %#x, not %#x", r.at-1, got, want))
		}
	}
}

func readModule(data []byte) *module {
	const importSection, startSection, elementSection, codeSection = 2, 8, 9, 10
	r, m := &reader{data: data}, &module{}
	r.expect(0, 'a', 's', 'm', 1, 0, 0, 0)
	for r.at < len(data) {
		id, size := r.byte(), int(r.unsigned())
		end := r.at + size
		switch id {
		case importSection:
			for range r.unsigned() {
				r.name()
				m.imports = append(m.imports, r.name())
				r.expect(0) // a function
				r.unsigned()
			}
		case startSection:
			panic("the module has a start function")
		case elementSection:
			r.expect(1, 0, opI32Const, 0, opEnd)
			for range r.unsigned() {
				m.table = append(m.table, r.unsigned())
			}
		case codeSection:
			for range r.unsigned() {
				m.bodies = append(m.bodies, r.body())
			}
		}
		r.at = end
	}
	return m
}

func (r *reader) body() (code []instruction) {
	size := int(r.unsigned())
	end := r.at + size
	for range r.unsigned() {
		r.unsigned()
		r.byte()
	}
	for r.at < end {
		code = append(code, r.instruction())
	}
	return code
}

func (r *reader) instruction() instruction {
	in := instruction{offset: r.at}
	in.op = r.byte()
	numbers := func(n int64) {
		for range n {
			in.immediates = append(in.immediates, r.unsigned())
		}
	}
	switch op := in.op; {
	case op == opBlock || op == opLoop || op == opIf || op == 0x42: // or i64.const
		r.skipLEB()
	case op == opBr || op == opBrIf || op == opCall || op >= opLocalGet && op <= 0x24: // up to global.set
		numbers(1)
	case op == opBrTable:
		numbers(r.unsigned() + 1)
	case op == opCallIndirect || op >= 0x28 && op <= 0x3e: // loads and stores
		numbers(2)
	case op == opI32Const:
		in.immediates = []int64{r.signed()}
	case op == 0x43: // f32.const
		r.at += 4
	case op == 0x44: // f64.const
		r.at += 8
	case op == 0xfc:
		switch sub := r.unsigned(); {
		case sub == 10: // memory.copy
			numbers(2)
		case sub == 11: // memory.fill
			numbers(1)
		case sub > 7: // not a saturating conversion
			panic(fmt.Sprintf("unknown opcode 0xfc %d", sub))
		}
	case op <= 1 || op == opElse || op == opEnd || op == opReturn || op == 0x1a || op == 0x1b || op >= 0x45 && op <= 0xc4:
	default:
		panic(fmt.Sprintf("unknown opcode %#x at %d", op, in.offset))
	}
	return in
}
