package rt

// formatFloat gives strconv's shortest 'g' form of an IEEE 754 number. strconv
// itself would add its tables to every kernel that prints a float.
func formatFloat(bits uint64, fractionBits, exponentBits int) string {
	sign := ""
	if bits>>(fractionBits+exponentBits) != 0 {
		sign = "-"
	}
	top := 1<<exponentBits - 1
	fraction, biased := bits&(1<<fractionBits-1), int(bits>>fractionBits)&top
	switch {
	case biased == top && fraction != 0:
		return "NaN"
	case biased == top && sign == "":
		return "+Inf"
	case biased == top:
		return "-Inf"
	case biased == 0 && fraction == 0:
		return sign + "0"
	}
	mantissa := fraction
	if biased > 0 {
		mantissa |= 1 << fractionBits
	}
	d, point := shortest(mantissa, max(biased, 1)-top/2-fractionBits, fraction == 0 && biased > 1)
	const zeros = "00000"
	switch exp := point - 1; {
	case exp < -4 || exp >= 6:
		if len(d) > 1 {
			d = d[:1] + "." + d[1:]
		}
		mark := "e+"
		if exp < 0 {
			mark, exp = "e-", -exp
		}
		if exp < 10 {
			mark += "0"
		}
		return sign + d + mark + FormatInt(int64(exp))
	case point <= 0:
		return sign + "0." + zeros[:-point] + d
	case point >= len(d):
		return sign + d + zeros[:point-len(d)]
	default:
		return sign + d[:point] + "." + d[point:]
	}
}

// shortest returns the fewest digits d for which 0.d × 10^point rounds to
// mantissa × 2^exp, by Steele and White's free-format algorithm. If lopsided,
// the next float below is half as far away as the next above.
func shortest(mantissa uint64, exp int, lopsided bool) (d string, point int) {
	// The value is rest/unit, and all within below and above of it round to it.
	size := (max(exp, -exp)+128)/limbBits + 1
	rest, unit := newWide(size, 4*mantissa, max(exp, 0)), newWide(size, 4, max(-exp, 0))
	above, below := newWide(size, 2, max(exp, 0)), newWide(size, 2, max(exp, 0))
	if lopsided {
		below = newWide(size, 1, max(exp, 0))
	}
	tie := int64(1 - mantissa&1) // 1 if the ends of that interval round to it too
	for rest.excess(above, unit)+tie > 0 {
		unit.scale(10)
		point++
	}
	var out []byte
	none := make(wide, size)
	for {
		rest.scale(10)
		above.scale(10)
		below.scale(10)
		digit := byte('0')
		for ; rest.excess(none, unit) >= 0; digit++ {
			rest.subtract(unit)
		}
		down, up := rest.excess(none, below)-tie < 0, rest.excess(above, unit)+tie > 0
		// Halfway goes to the even digit, except that Go 1.26 takes a float32 power of two up.
		half := rest.excess(rest, unit)
		if up && (!down || half > 0 || half == 0 && (digit&1 != 0 || roundsPowersUp && lopsided && mantissa == 1<<23)) {
			digit++
		}
		if digit == '0' && len(out) == 0 {
			point--
			continue
		}
		out = append(out, digit)
		if down || up {
			return string(out), point
		}
	}
}

// A wide is a natural number, least limb first. Operands have equal lengths.
type wide []int64

const (
	limbBits = 56
	limbMask = 1<<limbBits - 1
)

func newWide(size int, n uint64, shift int) wide {
	w := make(wide, size)
	i, s := shift/limbBits, shift%limbBits
	w[i], w[i+1] = int64(n<<s&limbMask), int64(n>>(limbBits-s))
	return w
}

func (w wide) scale(by int64) {
	var carry int64
	for i, limb := range w {
		carry += limb * by
		w[i], carry = carry&limbMask, carry>>limbBits
	}
}

func (w wide) subtract(x wide) {
	var carry int64
	for i, limb := range w {
		carry += limb - x[i]
		w[i], carry = carry&limbMask, carry>>limbBits
	}
}

// excess returns the sign of w + plus - minus.
func (w wide) excess(plus, minus wide) int64 {
	var carry, set int64
	for i, limb := range w {
		carry += limb + plus[i] - minus[i]
		set, carry = set|carry&limbMask, carry>>limbBits
	}
	if carry != 0 {
		return carry
	}
	return min(set, 1)
}
