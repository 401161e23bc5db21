package engine

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/fips140"

	"github.com/cordon/cordon/internal/ir"
)

const (
	aesKeyCost  = 1000 // expanding a key, and collecting the result
	aesByteCost = 5
	gcmByteCost = 14
	// gcmTagSize is the only size on offer: with a shorter tag, Go's assembly can touch bytes past a message's end.
	gcmTagSize = 16
)

// overlap reports whether two operands of bytes share memory, and whether they begin together.
func (op hostOp) overlap(i, j Addr) (shared, aligned bool) {
	a, m := op.loadSlice(op.operandAt(i))
	b, n := op.loadSlice(op.operandAt(j))
	return m > 0 && n > 0 && uint64(a) < uint64(b)+uint64(n) && uint64(b) < uint64(a)+uint64(m), a == b
}

// aesOperands checks the four operands that each mode begins with, and charges for them.
func (op hostOp) aesOperands(byteCost int64) (out, in []byte, block cipher.Block, iv []byte) {
	out, in, iv = op.viewOperand(0, 1), op.viewOperand(1, 1), op.viewOperand(3, 1)
	op.require(max(len(out), len(in), len(iv)) <= ir.MaxCipher, "operands of at most 64 KiB")
	shared, aligned := op.overlap(0, 1)
	op.require(!shared || aligned, "an output that is its input or apart from it")
	op.heap.Charge(aesKeyCost + byteCost*int64(len(in)+len(iv)))
	block, err := aes.NewCipher(op.viewOperand(2, 1))
	op.require(err == nil, "a key of 16, 24 or 32 bytes")
	return out, in, block, iv
}

func (op hostOp) aesCTR() {
	out, in, block, iv := op.aesOperands(aesByteCost)
	op.require(len(out) == len(in) && len(iv) == aes.BlockSize, "an output as long as its input, and a counter of one block")
	cipher.NewCTR(block, iv).XORKeyStream(out, in)
}

func (op hostOp) aesCBC() {
	out, in, block, iv := op.aesOperands(aesByteCost)
	op.require(len(out) == len(in) && len(in)%aes.BlockSize == 0 && len(iv) == aes.BlockSize, "as many whole blocks out as in, and an IV of one")
	if op.heap.Load(op.operandAt(4), 1) != 0 {
		cipher.NewCBCDecrypter(block, iv).CryptBlocks(out, in)
	} else {
		cipher.NewCBCEncrypter(block, iv).CryptBlocks(out, in)
	}
}

func (op hostOp) aesGCM() {
	out, in, block, nonce := op.aesOperands(gcmByteCost)
	data := op.viewOperand(4, 1)
	seals := len(out) == len(in)+gcmTagSize
	op.require(seals || len(in) == len(out)+gcmTagSize, "an output and an input that differ by a tag")
	op.require(len(nonce) > 0 && len(data) <= ir.MaxCipher, "a nonce, and at most 64 KiB of additional data")
	shared, _ := op.overlap(0, 4)
	op.require(!shared, "an output apart from the additional data")
	op.heap.Charge(aesKeyCost + gcmByteCost*int64(len(data)))
	if shared, _ := op.overlap(0, 3); shared {
		nonce = append([]byte(nil), nonce...) // Go does not say when it reads the nonce
	}

	// A kernel's results may not depend on the host's FIPS mode, which forbids choosing a nonce.
	var gcm cipher.AEAD
	var err error
	fips140.WithoutEnforcement(func() { gcm, err = cipher.NewGCMWithNonceSize(block, len(nonce)) })
	if err != nil {
		op.in.fail(internalError("preparing AES-GCM", err))
	}
	if seals {
		gcm.Seal(out[:0], nonce, in, data)
	} else if _, err = gcm.Open(out[:0], nonce, in, data); err != nil {
		clear(out)
	}
	op.storeVerdict(err == nil)
}
