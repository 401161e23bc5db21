package ir

// The limits on a package. They lie well above real plugins, and bound the time
// and memory that a forged one can cost. The verifier enforces all of them, and
// Decode those that bound its own memory.
const (
	MaxPackageSize = 32 << 20 // bytes of a package file
	MaxText        = 64 << 20 // bytes of names and strings, counting each use of a shared one

	MaxPackages  = 1 << 14
	MaxFiles     = 1 << 16
	MaxStrings   = 1 << 19
	MaxTypes     = 1 << 18
	MaxSelectors = 1 << 16
	MaxGlobals   = 1 << 18
	MaxExterns   = 1 << 12
	MaxExports   = 1 << 12
	MaxFuncs     = 1 << 17

	MaxMembers   = 1 << 21 // fields, parameters, results and methods of all types
	MaxTypeDepth = 1000    // values held inside one another; a type's name counts as a level
	MaxData      = 1 << 21 // values in all static data
	MaxDataDepth = 1000    // static values held inside one another

	MaxInstrs     = 1 << 21 // instructions of all functions
	MaxRegs       = 1 << 22 // registers of all functions
	MaxOperands   = 1 << 23 // operands, results and switch targets of all instructions
	MaxFuncInstrs = 1 << 19 // instructions of one function
	MaxNesting    = 1 << 15 // constructs open at once

	// MaxMethodChecks bounds the methods that are looked up to prove that types
	// implement interfaces: the only work that is not linear in a package's size.
	MaxMethodChecks = 1 << 22
)
