package rt

const (
	badRune = '\uFFFD'
	maxRune = 0x10ffff
)

func validRune(r int64) bool { return r >= 0 && r <= maxRune && r&^0x7ff != 0xd800 }

// DecodeRune is one step of a range over s: it returns the rune at i, which is
// below len(s), and the index of the next.
func DecodeRune(s string, i int) (r rune, next int) {
	if b := s[i]; b < 0x80 {
		return rune(b), i + 1
	}
	return decodeLong(s, i)
}

func decodeLong(s string, i int) (r rune, next int) {
	n := Clz(^(uint64(s[i]) << 56)) // the leading ones give the length
	if n < 2 || n > 4 || i+n > len(s) {
		return badRune, i + 1
	}
	r = rune(s[i] & (0x7f >> n))
	for j := i + 1; j < i+n; j++ {
		if s[j]&0xc0 != 0x80 {
			return badRune, i + 1
		}
		r = r<<6 | rune(s[j]&0x3f)
	}
	if !validRune(int64(r)) || encodedLen(r) != n {
		return badRune, i + 1
	}
	return r, i + n
}

func encodedLen(r rune) int {
	switch {
	case r < 0x80:
		return 1
	case r < 0x800:
		return 2
	case r < 0x10000:
		return 3
	}
	return 4
}

func appendRune(b []byte, code int64) []byte {
	if !validRune(code) {
		code = badRune
	}
	n := encodedLen(rune(code))
	if n == 1 {
		return append(b, byte(code))
	}
	shift := 6 * (n - 1)
	b = append(b, byte(int64(0xff00)>>n|code>>shift))
	for shift > 0 {
		shift -= 6
		b = append(b, 0x80|byte(code>>shift)&0x3f)
	}
	return b
}

// RuneToString is string(code), for any integer converted to int64.
func RuneToString(code int64) string { return string(appendRune(make([]byte, 0, 4), code)) }

// RunesToString is string(runes).
func RunesToString(runes []rune) string {
	b := make([]byte, 0, len(runes))
	for _, r := range runes {
		b = appendRune(b, int64(r))
	}
	return string(b)
}

// StringToRunes is []rune(s).
func StringToRunes(s string) []rune {
	n := 0
	for i := 0; i < len(s); n++ {
		_, i = DecodeRune(s, i)
	}
	runes := make([]rune, n)
	i := 0
	for j := range runes {
		runes[j], i = DecodeRune(s, i)
	}
	return runes
}
