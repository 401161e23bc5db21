package lenient

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// String takes any scalar as it was written. An empty list or object is the empty string.
func String[T ~string](v *Value, to *T) *Problem {
	if len(v.Parts) > 0 {
		return v.mustBe("a string")
	}
	*to = T(v.Text)
	return nil
}

// Bool takes what [strconv.ParseBool] does, the empty string as false, and any number but zero as true.
func Bool[T ~bool](v *Value, to *T) *Problem {
	b, err := strconv.ParseBool(v.numeral())
	if v.Kind == kindNumber {
		b, err = wholeNumber(v.Text) != "0", nil
	}
	if err != nil {
		return v.mustBe("true or false")
	}
	*to = T(b)
	return nil
}

// Int takes a whole number that fits. In a string it may have Go's prefixes.
func Int[T ~int | ~int8 | ~int16 | ~int32 | ~int64](v *Value, to *T) *Problem {
	bits := 8
	for T(1)<<(bits-1) > 0 {
		bits *= 2
	}
	n, err := strconv.ParseInt(v.integer(), 0, bits)
	if err != nil {
		least := int64(-1) << (bits - 1)
		return v.mustBe("a whole number from " + strconv.FormatInt(least, 10) + " to " + strconv.FormatInt(^least, 10))
	}
	*to = T(n)
	return nil
}

// Uint is as [Int].
func Uint[T ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](v *Value, to *T) *Problem {
	n, err := strconv.ParseUint(v.integer(), 0, 64)
	if most := uint64(^T(0)); err != nil || n > most {
		return v.mustBe("a whole number from 0 to " + strconv.FormatUint(most, 10))
	}
	*to = T(n)
	return nil
}

// Float takes a number that is not too large.
func Float[T ~float32 | ~float64](v *Value, to *T) *Problem {
	bits := 64
	if tiny := math.SmallestNonzeroFloat64; T(tiny) == 0 {
		bits = 32
	}
	f, err := strconv.ParseFloat(v.numeral(), bits)
	if err != nil {
		return v.mustBe("a number that fits a float" + strconv.Itoa(bits))
	}
	*to = T(f)
	return nil
}

// Duration takes a time with a unit, or nanoseconds.
func Duration(v *Value, to *time.Duration) *Problem {
	if Int(v, to) == nil {
		return nil
	}
	d, err := time.ParseDuration(v.Text)
	if err != nil {
		return v.mustBe(`a duration such as "5s"`)
	}
	*to = d
	return nil
}

// numeral spells a scalar for a parser of numbers. It is empty for any other value.
func (v *Value) numeral() string {
	switch {
	case v.Kind == kindBool && v.Text == "true":
		return "1"
	case v.Kind == kindBool, v.Kind == kindString && v.Text == "":
		return "0"
	}
	return v.Text
}

// integer is numeral for a parser of integers.
func (v *Value) integer() string {
	if v.Kind == kindNumber {
		return wholeNumber(v.Text)
	}
	return v.numeral()
}

// wholeNumber spells a JSON number, such as 1.5e3, with no point or exponent. It
// returns "" for a fraction, or for what is far too large for any integer.
func wholeNumber(text string) string {
	const maxZeros = 20
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(text), "e")
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	if digits == "" {
		return "0"
	}
	zeros := len(whole) - len(digits)
	if scaled {
		n, err := strconv.ParseInt(exponent, 10, 32)
		if err != nil {
			return ""
		}
		zeros += int(n)
	}
	if zeros < 0 || zeros > maxZeros {
		return ""
	}
	digits = strings.TrimLeft(digits, "0") + strings.Repeat("0", zeros)
	if negative {
		return "-" + digits
	}
	return digits
}
