package nistec

import "github.com/cordon/cordon/internal/guest/rt"

// This supersedes the init that finds the generator's tables, so that no kernel holds them.
func init() {}

func (p *P256Point) ScalarBaseMult(scalar []byte) (*P256Point, error) {
	return p.multiply(nil, scalar, 2*p256ElementLength)
}

// ScalarMult is for results that are public, or that go into a big.Int anyway: the host's does.
func (p *P256Point) ScalarMult(q *P256Point, scalar []byte) (*P256Point, error) {
	return p.multiply(q, scalar, 2*p256ElementLength)
}

// ScalarMultX is ScalarMult for a secret result. Only BytesX may be asked of that.
func (p *P256Point) ScalarMultX(q *P256Point, scalar []byte) (*P256Point, error) {
	return p.multiply(q, scalar, p256ElementLength)
}

// multiply asks the host for size bytes of a multiple of q, or of the generator if q is nil.
func (p *P256Point) multiply(q *P256Point, scalar []byte, size int) (*P256Point, error) {
	reduced, err := new(p256OrdElement).SetBytes(scalar)
	if err != nil {
		return nil, err
	}
	var point []byte
	if q != nil {
		if point = q.Bytes()[1:]; len(point) == 0 {
			return p.Set(NewP256Point()), nil
		}
	}
	var product [2 * p256ElementLength]byte
	if !rt.P256(product[:size], point, reduced.Bytes()) {
		return p.Set(NewP256Point()), nil // q is on the curve, so the scalar is 0
	}
	p.x.SetBytes(product[:p256ElementLength])
	p.y.SetBytes(product[p256ElementLength:])
	p.z.One()
	return p, nil
}
