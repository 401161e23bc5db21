package abi

import "github.com/cordon/cordon/internal/ir"

// A SiteID indexes Module.Sites.
type SiteID = uint32

// The sites that are no place in the code.
const (
	SiteNone SiteID = iota
	SiteLink
	FirstSite
)

// A Site is a place in the code at which a call is made or a fault can arise.
type Site struct {
	Func  ir.FuncID
	Index int32 // in the function's code, or -1 for its entry
	Fault Fault
	// Unsigned says that the fault's first operand is.
	Unsigned bool
}

// A Fault is a reason to start unwinding. X and Y are its operands.
type Fault uint8

// The faults.
const (
	FaultNone Fault = iota
	FaultRaise
	FaultNil
	FaultDivide
	FaultShift
	FaultIndex     // s[X] with length Y
	FaultHighLen   // s[:X] with length Y
	FaultHighCap   // s[:X] with capacity Y
	FaultLow       // s[X:Y]
	FaultMaxLen    // s[::X] with length Y
	FaultMaxCap    // s[::X] with capacity Y
	FaultHigh3     // s[:X:Y]
	FaultLow3      // s[X:Y:]
	FaultArray     // array of length X from a slice of length Y
	FaultMakeLen   // a length that make cannot take
	FaultMakeCap   // a capacity that make cannot take
	FaultGrow      // a length that append cannot reach
	FaultAssertion // the interface holds the type with handle X
	FaultLiteral   // a write to a string literal
)
