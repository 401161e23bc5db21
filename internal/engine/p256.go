package engine

import (
	"crypto/ecdh"
	"crypto/elliptic"
	"math/big"
)

const (
	p256Size         = 32
	p256BaseCost     = 50_000
	p256MultipleCost = 150_000
	sec1Uncompressed = 4
)

// p256 multiplies a point. It takes constant time for the generator, and for x alone, which are
// what keys, signatures and shared secrets need. Go gives y of any other multiple only through math/big.
func (op hostOp) p256() {
	out, point, scalar := op.viewOperand(0, 1), op.viewOperand(1, 1), op.viewOperand(2, 1)
	op.require(len(out) == p256Size || len(out) == 2*p256Size, "an output of 32 or 64 bytes")
	op.require(len(point) == 0 || len(point) == 2*p256Size, "a point of 64 bytes, or none")
	op.require(len(scalar) == p256Size, "a scalar of 32 bytes")
	op.heap.Charge(p256BaseCost)
	if len(point) > 0 {
		op.heap.Charge(p256MultipleCost)
	}
	product := p256Product(point, scalar, len(out) == p256Size)
	copy(out, product)
	clear(product)
	op.storeVerdict(product != nil)
}

// p256Product returns nil for a bad point or scalar.
func p256Product(point, scalar []byte, onlyX bool) []byte {
	curve := ecdh.P256()
	if len(point) == 0 {
		key, err := curve.NewPrivateKey(scalar)
		if err != nil {
			return nil
		}
		return key.PublicKey().Bytes()[1:]
	}
	peer, err := curve.NewPublicKey(append([]byte{sec1Uncompressed}, point...))
	if err != nil {
		return nil
	}
	if onlyX {
		key, err := curve.NewPrivateKey(scalar)
		if err != nil {
			return nil
		}
		x, _ := key.ECDH(peer) // nil on an error
		return x
	}
	if !isP256Scalar(scalar) {
		return nil
	}
	x, y := new(big.Int).SetBytes(point[:p256Size]), new(big.Int).SetBytes(point[p256Size:])
	x, y = elliptic.P256().ScalarMult(x, y, scalar) //nolint:staticcheck // nothing else gives y
	product := make([]byte, 2*p256Size)
	x.FillBytes(product[:p256Size])
	y.FillBytes(product[p256Size:])
	return product
}

// isP256Scalar reports in constant time whether a scalar is above 0 and below the order.
func isP256Scalar(scalar []byte) bool {
	var order [p256Size]byte
	elliptic.P256().Params().N.FillBytes(order[:])
	var borrow, set uint
	for i := p256Size - 1; i >= 0; i-- {
		borrow = (uint(scalar[i]) - uint(order[i]) - borrow) >> 8 & 1
		set |= uint(scalar[i])
	}
	return borrow&((set+0xff)>>8) == 1
}
