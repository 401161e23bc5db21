package ir

// The limits on a package. They lie well above real plugins, and bound the time
// and memory that a forged one can cost. Decode enforces those that bound its
// own memory, and the verifier all that do not depend on a file.
const (
	MaxPackageSize = 32 << 20  // bytes of a package file
	MaxSignatures  = 16        // signatures of a package
	MaxDecoded     = 224 << 20 // bytes of memory for all the decoded tables and code together
	MaxText        = 64 << 20  // bytes of names and strings, counting each use of a shared one

	MaxPackages  = 1 << 14 // Go packages
	MaxFiles     = 1 << 16 // source files
	MaxStrings   = 1 << 19 // string constants
	MaxTypes     = 1 << 18 // types
	MaxSelectors = 1 << 16 // selectors
	MaxGlobals   = 1 << 18 // globals
	MaxExterns   = 1 << 12 // externs
	MaxExports   = 1 << 12 // exports
	MaxFuncs     = 1 << 17 // functions

	MaxMembers   = 1 << 21 // fields, parameters, results and methods of all types, and type arguments
	MaxTypeDepth = 1000    // values held inside one another; a type's name counts as a level
	MaxData      = 1 << 21 // values in all static data
	MaxDataDepth = 1000    // static values held inside one another

	MaxInstrs     = 1 << 21 // instructions of all functions
	MaxRegs       = 1 << 22 // registers of all functions
	MaxOperands   = 1 << 23 // operands, results and switch targets of all instructions
	MaxFuncInstrs = 1 << 19 // instructions of one function
	MaxNesting    = 1 << 15 // constructs open at once

	// These bound the only work of the verifier that is not linear in a package's size.
	MaxMethodChecks = 1 << 22 // methods looked up to prove that types implement interfaces
	MaxAccessSteps  = 1 << 22 // steps in following conversions for the access rules
)
