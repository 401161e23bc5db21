package cordon

import "errors"

// A Code names a kind of [Error], and never changes. It is a string, made of the
// words of its constant: ErrLimitFuel is "limit.fuel". It is an error itself:
//
//	if errors.Is(err, cordon.ErrLimitFuel) { ... }
type Code string

// Error returns the code as text.
func (c Code) Error() string { return string(c) }

// The host's own configuration is wrong.
const (
	ErrHostConfig     Code = "host.config"     // an option that cannot be used
	ErrBindingInvalid Code = "binding.invalid" // an incoherent binding, or a duplicate id
	ErrRulesInvalid   Code = "rules.invalid"   // malformed access rules
	ErrPolicyInvalid  Code = "policy.invalid"  // a malformed policy
)

// The source does not build. Package compiler returns these.
const (
	ErrBuildLoad        Code = "build.load"        // the target or a dependency cannot be found or read
	ErrBuildSyntax      Code = "build.syntax"      // a syntax error
	ErrBuildType        Code = "build.type"        // a type error
	ErrBuildUnsupported Code = "build.unsupported" // Go that cannot run in a plugin
	ErrBuildDirective   Code = "build.directive"   // a wrong //cordon: directive or contract
	ErrBuildToolchain   Code = "build.toolchain"   // no Go toolchain, or an untested release
	ErrBuildAbsent      Code = "build.absent"      // a warning: code can reach the operating system, which a kernel lacks
)

// The package does not verify, or does not link.
const (
	ErrPackageFormat  Code = "package.format"  // empty, truncated, damaged or not a package
	ErrPackageVersion Code = "package.version" // written in a newer format
	ErrPackageSize    Code = "package.size"    // beyond a limit on size or complexity
	ErrVerifyIR       Code = "verify.ir"       // ill-formed or ill-typed
	ErrVerifyManifest Code = "verify.manifest" // the manifest is not what the code implies
	ErrVerifyAccess   Code = "verify.access"   // a symbol or an extern that the access rules do not allow
	ErrLinkMissing    Code = "link.missing"    // a binding that the host does not offer
	ErrLinkMismatch   Code = "link.mismatch"   // a binding that is not what the plugin was built against
)

// A signature or a key is refused. See [WithTrustedKeys].
const (
	ErrPackageSignature Code = "package.signature" // no trusted key signed the package, or a signature is false
	ErrKeyInvalid       Code = "key.invalid"       // a key that cannot be used, or an empty list of trusted ones
)

// The policy refuses, at load or at a host call.
const (
	ErrPolicyDenied  Code = "policy.denied"  // a capability or effect that is not granted
	ErrPolicyGrant   Code = "policy.grant"   // a binding rejects its grant's parameters
	ErrPolicyAsync   Code = "policy.async"   // an async binding that is not allowed
	ErrPolicyExpired Code = "policy.expired" // a grant past its time
	ErrPolicyRevoked Code = "policy.revoked" // a capability that was taken back
	ErrPolicyCeiling Code = "policy.ceiling" // a source asks for more than its host allows
	ErrPolicyQuota   Code = "policy.quota"   // a grant whose calls are used up
)

// A limit stopped the plugin.
const (
	ErrLimitFuel       Code = "limit.fuel"
	ErrLimitMemory     Code = "limit.memory"
	ErrLimitTime       Code = "limit.time"
	ErrLimitStack      Code = "limit.stack"
	ErrLimitGoroutines Code = "limit.goroutines"
	ErrLimitHostCalls  Code = "limit.hostcalls"
	ErrLimitOutput     Code = "limit.output"
)

// The plugin failed.
const (
	ErrKernelError    Code = "kernel.error"    // the export returned an error: see PluginError
	ErrKernelPanic    Code = "kernel.panic"    // a panic that nothing recovered
	ErrKernelDeadlock Code = "kernel.deadlock" // every goroutine waits
	ErrKernelFatal    Code = "kernel.fatal"    // what Go calls a fatal error
	ErrKernelValue    Code = "kernel.value"    // a value of the plugin's that cannot cross
)

// A call was wrong, or something that it needed failed.
const (
	ErrCallExport    Code = "call.export"    // an unknown or ambiguous name
	ErrCallArgument  Code = "call.argument"  // a wrong argument or option
	ErrCallSignature Code = "call.signature" // the caller's types are not the export's
	ErrCallCanceled  Code = "call.canceled"  // the caller's context ended
	ErrCallReentrant Code = "call.reentrant" // a binding called its own instance
	ErrCallFinished  Code = "call.finished"  // an earlier call finished the instance
	ErrCallClosed    Code = "call.closed"    // the instance, plugin or host is closed
	ErrBindingFailed Code = "binding.failed" // a binding returned an error
	ErrBindingPanic  Code = "binding.panic"  // a binding panicked
	ErrAuditFailed   Code = "audit.failed"   // the sink could not record a side effect
	ErrInternal      Code = "internal"       // a fault in Cordon itself
)

// A [Server] refuses.
const (
	ErrServerUnknown     Code = "server.unknown"     // no plugin has that name
	ErrServerBusy        Code = "server.busy"        // the plugin's queue is full, or the wait was too long
	ErrServerThrottled   Code = "server.throttled"   // the plugin has overdrawn its fuel rate
	ErrServerQuarantined Code = "server.quarantined" // the plugin keeps failing
	ErrServerMemory      Code = "server.memory"      // the server's memory ceiling is reached
	ErrServerStart       Code = "server.start"       // the plugin's initialization or start hook failed
	ErrServerProvider    Code = "server.provider"    // a service would have no provider that suits its user, or several
	ErrServerVetoed      Code = "server.vetoed"      // a handler vetoed a chain
	ErrServerRequired    Code = "server.required"    // a plugin that a chain requires failed
	ErrSettingsInvalid   Code = "settings.invalid"   // settings that do not suit the plugin
)

// CodeOf returns the code of the first [Error] in err's tree, or "" if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}
