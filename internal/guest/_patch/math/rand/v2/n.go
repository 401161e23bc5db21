//go:build go1.27

package rand

// N avoids the generic method, which a compiler that was built with Go 1.26 cannot read.
func N[Int intType](limit Int) Int {
	if limit > 0 {
		return Int(Uint64N(uint64(limit)))
	}
	panic("invalid argument to N")
}
