package rt

// The host's routines. docs/ir.md says what each needs of its operands: a
// mistake there finishes the instance, so callers check first.

// Bounds on operands.
const (
	MaxNeedle = 64       // bytes that Index looks for
	MaxWords  = 256      // words of a modulus
	MaxCipher = 64 << 10 // bytes of one operand of AES
)

// Index returns where needle first is in s, or -1.
//
//cordon:intrinsic routine.index
func Index[S Text](needle []byte, s S) (_ int) { kernelOnly(); return }

// Count returns how often a needle of one byte is in s.
//
//cordon:intrinsic routine.count
func Count[S Text](needle []byte, s S) (_ int) { kernelOnly(); return }

// MontMul sets z to Montgomery's product of x and y, modulo m.
//
//cordon:intrinsic routine.montmul
func MontMul[W uint | uint64](z, x, y, m []W) { kernelOnly() }

// MontPow raises x to a big-endian exponent, in Montgomery's form. z must begin as that form of 1.
//
//cordon:intrinsic routine.montpow
func MontPow[W uint | uint64](z, x, m []W, exponent []byte) { kernelOnly() }

// P256 multiplies a point, or the generator if that is empty. An out of 32 bytes gets only x.
//
//cordon:intrinsic routine.p256
func P256(out, point, scalar []byte) (_ bool) { kernelOnly(); return }

// AESCTR applies AES in counter mode.
//
//cordon:intrinsic routine.aesctr
func AESCTR(out, in, key, counter []byte) { kernelOnly() }

// AESCBC applies AES in CBC mode.
//
//cordon:intrinsic routine.aescbc
func AESCBC(out, in, key, iv []byte, decrypt bool) { kernelOnly() }

// AESGCM seals if out is longer than in by a tag of 16 bytes, and opens if it is shorter.
//
//cordon:intrinsic routine.aesgcm
func AESGCM(out, in, key, nonce, data []byte) (_ bool) { kernelOnly(); return }
