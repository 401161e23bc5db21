package rt

import "unsafe"

// Print writes the text of one print or println statement, which the translator
// joins from the results of the Format functions.
func Print(s string) { WriteConsole(2, s) }

// FormatBool formats b as print does.
func FormatBool(b bool) string {
	if b {
		return "true"
	}
	return "false"
}

// FormatInt formats n as print does.
func FormatInt(n int64) string {
	if n < 0 {
		return "-" + FormatUint(-uint64(n))
	}
	return FormatUint(uint64(n))
}

// FormatUint formats n as print does.
func FormatUint(n uint64) string { return digits(n, 10) }

func digits(n, base uint64) string {
	var buf [20]byte
	i := len(buf)
	for more := true; more; more = n != 0 {
		i--
		buf[i] = "0123456789abcdef"[n%base]
		n /= base
	}
	return string(buf[i:])
}

// FormatPointer formats a pointer, map, channel or function as print does.
func FormatPointer(p unsafe.Pointer) string { return "0x" + digits(uint64(Position(p)), 16) }

// FormatSlice formats a slice as print does.
func FormatSlice(length, capacity int, p unsafe.Pointer) string {
	return "[" + FormatInt(int64(length)) + "/" + FormatInt(int64(capacity)) + "]" + FormatPointer(p)
}

// FormatInterface formats an interface as print does.
func FormatInterface(x any) string {
	return "(0x" + digits(uint64(TypeOf(x)), 16) + "," + FormatPointer(Addr(x)) + ")"
}

// FormatFloat32 formats f as print does.
func FormatFloat32(f float32) string { return formatFloat(uint64(Bits32(f)), 23, 8) }

// FormatFloat64 formats f as print does.
func FormatFloat64(f float64) string { return formatFloat(Bits64(f), 52, 11) }

// FormatComplex64 formats c as print does.
func FormatComplex64(c complex64) string {
	return joinComplex(FormatFloat32(real(c)), FormatFloat32(imag(c)))
}

// FormatComplex128 formats c as print does.
func FormatComplex128(c complex128) string {
	return joinComplex(FormatFloat64(real(c)), FormatFloat64(imag(c)))
}

func joinComplex(re, im string) string {
	if im[0] != '+' && im[0] != '-' {
		re += "+"
	}
	return "(" + re + im + "i)"
}
