package ir

// An Op is the operation of an instruction.
type Op uint8

// The operations. The table in optable.go defines each.
const (
	OpInvalid Op = iota

	OpBlock
	OpLoop
	OpIf
	OpGuard
	OpEnd
	OpBr
	OpSwitch
	OpReturn
	OpRaise

	OpConst
	OpString
	OpZero
	OpVar
	OpGet
	OpSet

	OpAdd
	OpSub
	OpMul
	OpDiv
	OpRem
	OpAnd
	OpOr
	OpXor
	OpShl
	OpShr
	OpNeg
	OpNot
	OpMin
	OpMax
	OpEq
	OpNe
	OpLt
	OpLe
	OpChoose
	OpConvert
	OpSqrt
	OpFloor
	OpCeil
	OpTrunc
	OpAbs
	OpBits
	OpFromBits
	OpClz
	OpCtz
	OpPopcnt
	OpRotl

	OpCompose
	OpField
	OpIndex
	OpNew
	OpGlobal
	OpLoad
	OpStore
	OpFieldAddr
	OpIndexAddr
	OpIsNil
	OpRetype
	OpAddr
	OpAddrInt

	OpLen
	OpCap
	OpSlice
	OpMakeSlice
	OpGrow
	OpCopy
	OpClear
	OpArrayPtr
	OpConcat
	OpToString
	OpPeek

	OpCall
	OpClosure
	OpCallValue
	OpInvoke
	OpBox
	OpAssert
	OpTypeOf

	OpExtern
	OpStart
	OpAwait
	OpFinish

	OpCaught
	OpUnwound
	OpCallers
	OpSite
	OpTypeName
	OpSpawn
	OpResume
	OpAbort
	OpSHA256

	OpRefOf
	OpRefType
	OpRefAddr
	OpRefCast
	OpRefField
	OpRefIndex
	OpRefElem
	OpRefHeader
	OpRefNew
	OpRefBox
	OpRefZero
	OpRefAssign
	OpRefPoint
	OpRefMake
	OpRefSlice
	OpRefCopy
	OpTypeInfo

	OpView
	OpSpan
	OpOffset
	OpPosition
	OpRefAt
	OpRefSpan

	OpMakeType
	OpMakeStruct

	OpAlarm
	OpReady
	OpOwn
	OpSuspend

	OpWeak
	OpStrong
	OpAside
	OpCollect

	OpRoutine

	// NumOps is one more than the greatest operation.
	NumOps
)

// An OpInfo defines an operation.
type OpInfo struct {
	Name string
	Aux  AuxKind
	// Sig gives the operand and result types, or is empty if the verifier has a
	// rule for this operation alone. A capital letter is a class of kinds, and
	// stands for one type throughout a signature:
	//
	//	T any   B boolean   S string   F float   X interface   P pointer
	//	I, J integer   N, M integer or float   L integer or boolean
	//	W uint32 or uint64   O integer, float or string
	//	E as O, or boolean, or a reference other than a function
	//	Z reference, slice or interface   A as Z, or string
	//
	// A word is a type of that structure, named or not. The word task is func() int,
	// and any is an interface with no methods.
	Sig   string
	Flags Flags
	Doc   string
}

// Info returns the definition of op, which must be below NumOps.
//
// OpRetype allows what Go converts without work: between types whose underlying
// types are identical but for struct tags, and between pointers to such types;
// between channels that differ only in direction; from an interface to one that
// requires no more; and between a map or channel and a pointer to its Rep.
func (op Op) Info() *OpInfo { return &ops[op] }

// Is reports whether op has any of the flags.
func (op Op) Is(f Flags) bool { return ops[op].Flags&f != 0 }

// Removable reports whether op does nothing but give its results.
func (op Op) Removable() bool { return !op.Is(Faults | Calls | Host | Writes) }

func (op Op) String() string {
	if op >= NumOps {
		op = OpInvalid
	}
	return ops[op].Name
}

// An AuxKind says what an instruction's immediate, [Instr.Aux], means.
type AuxKind uint8

// The kinds of immediate.
const (
	AuxNone     AuxKind = iota // always 0
	AuxLabel                   // a count of enclosing constructs
	AuxBits                    // a constant's bits
	AuxString                  // indexes Kernel.Strings
	AuxField                   // a field's number
	AuxBounds                  // a set of HasLow, HasHigh and HasMax
	AuxGlobal                  // a GlobalID
	AuxFunc                    // a FuncID
	AuxSelector                // a SelectorID
	AuxExtern                  // indexes Kernel.Externs
	AuxRoutine                 // a Routine
)

// The bounds of an OpSlice. HasMax needs HasHigh, and is not for strings.
const (
	HasLow = 1 << iota
	HasHigh
	HasMax
)

// Flags is a set of properties of an operation.
type Flags uint8

// The properties of an operation.
const (
	Opens    Flags = 1 << iota // opens a construct, which OpEnd closes
	Ends                       // control never reaches the next instruction
	Faults                     // may start unwinding
	Collects                   // allocates, and so may run the collector
	Calls                      // runs other code of the kernel
	Host                       // runs in the host, which may allocate
	Writes                     // changes memory that already exists
)

// A Cause is the reason for an unwinding, as OpCaught gives it.
type Cause int

// The causes of an unwinding.
const (
	CauseRaise     Cause = iota // OpRaise
	CauseFault                  // a run-time error
	CauseAssertion              // a failed type assertion
)

// An Abort is the reason that a kernel gives to OpAbort.
type Abort int

// The reasons to abort.
const (
	AbortPanic    Abort = iota // a panic that nothing recovered
	AbortDeadlock              // no goroutine can run; the engine adds where each waits
	AbortFatal                 // what Go calls a fatal error, such as unlocking an unlocked mutex
	AbortValue                 // a value that cannot cross to the host, such as a cyclic one
)

// The tickets by which OpAwait gives news other than a reply.
const (
	TicketCanceled        = -1 // the caller has canceled
	TicketDeadline        = -2 // the caller's deadline has passed, or the time of a concurrent call
	TicketAlarm           = -3 // the alarm of the run that entered the kernel is due
	TicketBackgroundAlarm = -4 // that of the background is, while a call runs
)
