package diag

// A Code names a kind of error, and never changes. It is an error itself, so
// that errors.Is(err, code) works.
type Code string

func (c Code) Error() string { return string(c) }

// The source does not build.
const (
	BuildLoad        Code = "build.load"        // the target or a dependency cannot be found or read
	BuildSyntax      Code = "build.syntax"      // a syntax error
	BuildType        Code = "build.type"        // a type error
	BuildUnsupported Code = "build.unsupported" // Go that cannot run in a kernel
	BuildDirective   Code = "build.directive"   // a wrong //cordon: directive or contract
	BuildToolchain   Code = "build.toolchain"   // no Go toolchain, or an untested release
)

// The package does not verify.
const (
	PackageFormat  Code = "package.format"  // empty, truncated, damaged or not a package
	PackageVersion Code = "package.version" // written in a newer format
	PackageSize    Code = "package.size"    // beyond a limit on size or complexity
	VerifyIR       Code = "verify.ir"       // ill-formed or ill-typed
	VerifyManifest Code = "verify.manifest" // the manifest is not what the code implies
)

// The kernel failed.
const (
	KernelPanic    Code = "kernel.panic"    // a panic that nothing recovered
	KernelDeadlock Code = "kernel.deadlock" // every goroutine waits
	KernelFatal    Code = "kernel.fatal"    // a fatal error, or misuse of an intrinsic
	KernelValue    Code = "kernel.value"    // a value that cannot cross the boundary
)

// A limit stopped the kernel.
const (
	LimitFuel       Code = "limit.fuel"
	LimitMemory     Code = "limit.memory"
	LimitTime       Code = "limit.time"
	LimitStack      Code = "limit.stack"
	LimitGoroutines Code = "limit.goroutines"
	LimitHostCalls  Code = "limit.hostcalls"
	LimitOutput     Code = "limit.output"
)

// The call did not complete for another reason.
const (
	CallCanceled Code = "call.canceled" // the caller's context ended
	Internal     Code = "internal"      // a fault in Cordon itself
)
