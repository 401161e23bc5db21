package rt

const (
	signBit = 1 << 63
	infBits = 0x7ff << 52
)

// ComplexDiv is x / y, by Smith's method. Infinities and zeros follow annex G of C99, as in Go.
func ComplexDiv(x, y complex128) complex128 {
	a, b, c, d := real(x), imag(x), real(y), imag(y)
	var re, im float64
	if Abs(c) >= Abs(d) {
		ratio := d / c
		scale := c + ratio*d
		re, im = (a+b*ratio)/scale, (b-a*ratio)/scale
	} else {
		ratio := c / d
		scale := d + ratio*c
		re, im = (a*ratio+b)/scale, (b*ratio-a)/scale
	}
	if re == re || im == im {
		return complex(re, im)
	}
	inf := FromBits64(infBits)
	var size float64
	switch {
	case y == 0 && (a == a || b == b):
		return complex(withSign(inf, c)*a, withSign(inf, c)*b)
	case (Abs(a) == inf || Abs(b) == inf) && Abs(c) < inf && Abs(d) < inf:
		a, b, size = direction(a), direction(b), inf
	case (Abs(c) == inf || Abs(d) == inf) && Abs(a) < inf && Abs(b) < inf:
		c, d = direction(c), direction(d)
	default:
		return complex(re, im)
	}
	return complex(size*(a*c+b*d), size*(b*c-a*d))
}

func withSign(magnitude, sign float64) float64 {
	return FromBits64(Bits64(magnitude) | Bits64(sign)&signBit)
}

// direction takes an infinity to one and all else to zero, and keeps the sign.
func direction(f float64) float64 {
	if Bits64(f)&^signBit == infBits {
		return withSign(1, f)
	}
	return withSign(0, f)
}
