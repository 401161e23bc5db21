package check

// HasForm reports whether the table has an opcode, whose prefix and map are numbered as in VEX.
func HasForm(b, prefix, opcodes byte, vex bool) bool {
	op := opcode(b) | opcode(opcodes)*map0F | opcode(prefix)*with66
	if vex {
		op |= withVEX
	}
	return forms[op].rm != 0
}
