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
	BuildAbsent      Code = "build.absent"      // a warning: code can reach the operating system, which a kernel lacks
)

// The package does not verify.
const (
	PackageFormat  Code = "package.format"  // empty, truncated, damaged or not a package
	PackageVersion Code = "package.version" // written in a newer format
	PackageSize    Code = "package.size"    // beyond a limit on size or complexity
	VerifyIR       Code = "verify.ir"       // ill-formed or ill-typed
	VerifyAccess   Code = "verify.access"   // a symbol or an extern that the access rules do not allow
	VerifyManifest Code = "verify.manifest" // the manifest is not what the code implies
)

// A signature or a key is refused.
const (
	PackageSignature Code = "package.signature" // no trusted key signed the package, or a signature is false
	KeyInvalid       Code = "key.invalid"       // a key that cannot be used, or an empty list of trusted ones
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

// The host's own configuration is wrong.
const (
	HostConfig     Code = "host.config"     // an option that cannot be used
	BindingInvalid Code = "binding.invalid" // an incoherent descriptor, or a duplicate id
	RulesInvalid   Code = "rules.invalid"   // malformed access rules
	PolicyInvalid  Code = "policy.invalid"  // a malformed policy
)

// The package does not link.
const (
	LinkMissing  Code = "link.missing"  // a binding that the host does not offer
	LinkMismatch Code = "link.mismatch" // a binding that is not what the kernel was built against
)

// The policy refuses, at load or at a host call.
const (
	PolicyDenied  Code = "policy.denied"  // a capability or effect that is not granted
	PolicyGrant   Code = "policy.grant"   // a binding rejects its grant's parameters
	PolicyAsync   Code = "policy.async"   // an async binding that is not allowed
	PolicyExpired Code = "policy.expired" // a grant past its time
	PolicyRevoked Code = "policy.revoked" // a capability that was taken back
	PolicyCeiling Code = "policy.ceiling" // a source asks for more than its host allows
	PolicyQuota   Code = "policy.quota"   // a grant whose calls are used up
)

// A call was wrong, or something that it needed failed.
const (
	CallExport    Code = "call.export"    // an unknown or ambiguous name
	CallArgument  Code = "call.argument"  // a wrong argument or option
	CallSignature Code = "call.signature" // the caller's types are not the export's
	CallReentrant Code = "call.reentrant" // a binding called its own instance
	CallFinished  Code = "call.finished"  // an earlier call finished the instance
	CallClosed    Code = "call.closed"    // the instance, plugin or host is closed
	KernelError   Code = "kernel.error"   // the export returned an error
	BindingFailed Code = "binding.failed" // a binding returned an error
	BindingPanic  Code = "binding.panic"  // a binding panicked
	AuditFailed   Code = "audit.failed"   // the sink could not record a side effect
)

// A server refuses.
const (
	ServerUnknown     Code = "server.unknown"     // no plugin has that name
	ServerBusy        Code = "server.busy"        // the plugin's queue is full, or the wait was too long
	ServerThrottled   Code = "server.throttled"   // the plugin has overdrawn its fuel rate
	ServerQuarantined Code = "server.quarantined" // the plugin keeps failing
	ServerMemory      Code = "server.memory"      // the server's memory ceiling is reached
	ServerStart       Code = "server.start"       // the plugin's initialization or start hook failed
	ServerProvider    Code = "server.provider"    // a service would have no provider that suits its user, or several
	ServerVetoed      Code = "server.vetoed"      // a handler vetoed a chain
	ServerRequired    Code = "server.required"    // a plugin that a chain requires failed
	SettingsInvalid   Code = "settings.invalid"   // settings that do not suit the plugin
)

// A recording cannot be replayed to its end.
const (
	ReplayFormat     Code = "replay.format"     // damaged, not a recording, or in a newer format
	ReplayDiverged   Code = "replay.diverged"   // the plugin does what the recording has no answer for
	ReplayIncomplete Code = "replay.incomplete" // the recording reached its limit
)

// The command line is wrong.
const (
	CommandUsage Code = "command.usage" // an unknown command or flag, or wrong arguments
	CommandFile  Code = "command.file"  // a file that cannot be read or written
	CommandStub  Code = "command.stub"  // a stub file that is malformed, or has no answer for a call
)
