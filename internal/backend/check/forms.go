package check

// An operand says what a field of an instruction may name.
type operand uint8

const (
	general operand = 1 << iota
	vector
	// memory is a word or less of any of the places, and linear up to 16 bytes of linear memory.
	memory
	linear
	// constant is one of the function's own.
	constant
	// address is computed, and not accessed.
	address
)

// A form is an opcode that is followed by a ModRM byte.
type form struct {
	// reg is 0 if that field extends the opcode. extensions then has a bit for each value that it may have.
	reg        operand
	extensions uint8
	// other is the third operand of a VEX instruction, or 0 if it has none.
	other, rm operand
	// immediate counts its bytes.
	immediate int
}

// An opcode is an index of forms.
type opcode uint16

const (
	map0F, map0F38, map0F3A opcode = 1 << 8, 2 << 8, 3 << 8
	with66, withF3, withF2  opcode = 1 << 10, 2 << 10, 3 << 10
	withVEX                 opcode = 1 << 12

	// groupF7 has an immediate only as test. Its divisions are among the fixed sequences.
	groupF7 opcode = 0xf7
)

var forms = func() (all [2 * withVEX]form) {
	add := func(f form, opcodes ...opcode) {
		for _, op := range opcodes {
			all[op] = f
		}
	}
	const anyGeneral = general | memory
	add(form{reg: general, rm: anyGeneral},
		0x03, 0x0b, 0x23, 0x2b, 0x33, 0x3b, 0x85, map0F|0xaf, // add, or, and, sub, xor, cmp, test, imul
		0x88, 0x89, with66|0x89, 0x8b, // mov
		0x63, map0F|0xb6, map0F|0xb7, map0F|0xbe, map0F|0xbf, // movsxd, movzx, movsx
		withF3|map0F|0xb8, withF3|map0F|0xbc, withF3|map0F|0xbd) // popcnt, tzcnt, lzcnt
	for condition := range opcode(16) {
		add(form{reg: general, rm: general}, map0F|0x40|condition)  // cmov
		add(form{extensions: 1, rm: general}, map0F|0x90|condition) // set
	}
	add(form{reg: general, rm: address}, 0x8d)                      // lea
	add(form{reg: general, rm: general, immediate: 4}, 0x69)        // imul
	add(form{extensions: 0xf3, rm: anyGeneral, immediate: 4}, 0x81) // add, or, and, sub, xor, cmp
	add(form{extensions: 0xf3, rm: anyGeneral, immediate: 1}, 0x83) // the same
	add(form{extensions: 0xb3, rm: general, immediate: 1}, 0xc1)    // rol, ror, shl, shr, sar
	add(form{extensions: 0x03, rm: general}, 0xd3)                  // rol, ror
	add(form{extensions: 0x39, rm: anyGeneral}, groupF7)            // test, neg, mul, imul
	add(form{extensions: 1, rm: memory, immediate: 1}, 0xc6)        // mov
	add(form{extensions: 1, rm: memory, immediate: 2}, with66|0xc7) // mov
	add(form{extensions: 1, rm: anyGeneral, immediate: 4}, 0xc7)    // mov
	for _, prefix := range []opcode{with66, withF3, withF2} {
		add(form{reg: general, other: general, rm: anyGeneral}, withVEX|prefix|map0F38|0xf7) // shlx, sarx, shrx
	}

	const v, scalar = withVEX | map0F, vector | memory | constant
	for _, s := range []opcode{v | withF3, v | withF2} {
		add(form{reg: vector, rm: memory | constant}, s|0x10)                                                     // vmovss, vmovsd
		add(form{reg: vector, rm: memory}, s|0x11)                                                                // the same, to memory
		add(form{reg: vector, other: vector, rm: scalar}, s|0x51, s|0x58, s|0x59, s|0x5a, s|0x5c, s|0x5d, s|0x5e) // sqrt, add, mul, cvt, sub, min, div
		add(form{reg: vector, other: vector, rm: vector, immediate: 1}, s|0xc2)                                   // cmp
		add(form{reg: vector, other: vector, rm: general}, s|0x2a)                                                // from an integer
	}
	add(form{reg: general, rm: vector}, v|withF2|0x2c)                                                                        // vcvttsd2si
	add(form{reg: vector, rm: scalar}, v|0x2e, v|with66|0x2e)                                                                 // vucomiss, vucomisd
	add(form{reg: vector, rm: linear}, v|0x10, v|0x11)                                                                        // vmovups
	add(form{reg: vector, rm: vector}, v|0x28)                                                                                // vmovaps
	add(form{reg: vector, other: vector, rm: vector}, v|0x54, v|0x56, v|0x57)                                                 // vandps, vorps, vxorps
	add(form{reg: vector, rm: general}, v|with66|0x6e, v|with66|0x7e)                                                         // vmovd, vmovq
	add(form{reg: vector, other: vector, rm: vector, immediate: 1}, withVEX|with66|map0F3A|0x0a, withVEX|with66|map0F3A|0x0b) // vroundss, vroundsd
	return all
}()
