package ecdh

import "crypto/internal/fips140/nistec"

// multiplyForX multiplies p in place, in constant time. Only its x is sure to be right.
func multiplyForX[P Point[P]](p P, scalar []byte) (P, error) {
	if q, ok := any(p).(*nistec.P256Point); ok {
		_, err := q.ScalarMultX(q, scalar)
		return p, err
	}
	return p.ScalarMult(p, scalar)
}
