package ir

// A Routine is a computation that the host does for [OpRoutine], because the
// processor has instructions for it that the IR lacks. Packages hold the numbers.
type Routine uint8

// The routines.
const (
	RoutineIndex Routine = iota
	RoutineCount
	RoutineMontMul
	RoutineMontPow
	RoutineP256
	RoutineCTR
	RoutineCBC
	RoutineGCM

	// NumRoutines is one more than the greatest routine.
	NumRoutines
)

// Bounds on the operands of routines, so that each step of one is short.
const (
	MaxNeedle = 64       // bytes that RoutineIndex looks for
	MaxWords  = 256      // words of a modulus
	MaxCipher = 64 << 10 // bytes of one operand of AES
)

// A RoutineInfo defines a routine.
type RoutineInfo struct {
	Name string
	// Sig is as in [OpInfo]. The word text is a string or a slice of bytes,
	// and words is a slice of uint or uint64.
	Sig string
	// Writes says that it changes the elements of its first operand. It changes nothing else.
	Writes bool
	Doc    string
}

// Info returns the definition of r, which must be below NumRoutines.
func (r Routine) Info() *RoutineInfo { return &routines[r] }

// RoutineNamed finds a routine by its name.
func RoutineNamed(name string) (Routine, bool) {
	for r := range NumRoutines {
		if routines[r].Name == name {
			return r, true
		}
	}
	return 0, false
}

var routines = [NumRoutines]RoutineInfo{
	RoutineIndex: {"index", "[]uint8 text -> int", false, "Where a needle of 1 to 64 bytes first is in the text, or -1."},
	RoutineCount: {"count", "[]uint8 text -> int", false, "How often a needle of one byte is in the text."},

	RoutineMontMul: {"montmul", "words words words words ->", true, "Of z, x, y and an odd m, each of the same 1 to 256 words with the lowest first, sets z to Montgomery's product: (xy + qm)/R for the least q that makes it whole, less m if it is at least m, modulo R. R is 2 to the number of bits in the words."},
	RoutineMontPow: {"montpow", "words words words []uint8 ->", true, "Of z, x and m as for `montmul`, with z and x below m, and a big-endian exponent: for each bit, squares z, and multiplies it by x if the bit is set. Products are Montgomery's."},
	RoutineP256:    {"p256", "[]uint8 []uint8 []uint8 -> bool", true, "Sets the first operand to the second, a point of P-256 or empty for the generator, times the third. A point is x and y, and each number is 32 big-endian bytes. A first operand of 32 bytes gets only x. False, with nothing set, if the point is not on the curve, or the scalar is 0 or not below the order."},

	RoutineCTR: {"aesctr", "[]uint8 []uint8 []uint8 []uint8 ->", true, "Of an output, an input as long, a key and a big-endian counter of 16 bytes: AES in counter mode."},
	RoutineCBC: {"aescbc", "[]uint8 []uint8 []uint8 []uint8 bool ->", true, "Of an output, an input of as many whole blocks, a key and an IV: AES in CBC mode. It decrypts if the last operand is true."},
	RoutineGCM: {"aesgcm", "[]uint8 []uint8 []uint8 []uint8 []uint8 -> bool", true, "Of an output, an input, a key, a nonce and additional data: AES-GCM with a tag of 16 bytes. It seals if the output is longer by a tag, and opens if the input is. False, with the output zeroed, if the tag is wrong."},
}
