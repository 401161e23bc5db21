package cordon

import (
	"errors"

	"github.com/cordon/cordon/internal/diag"
)

// An Error is a refusal, a limit or a failure. Its fields are:
//
//	Code       Code        // what kind it is
//	Pos        string      // "file:line", if it has a place in the source
//	Message    string      // the cause
//	Remedy     string      // what to do about it
//	Stack      []Frame     // where the plugin was, innermost call first
//	Goroutines []Goroutine // in a deadlock, where each goroutine waits
//	Cause      error       // the underlying error, which Unwrap returns
//
// The fields may hold a plugin's text. The methods Error and Traceback escape
// it. At and Fix set Pos and Remedy, as when a test makes an Error.
type Error = diag.Error

// An ErrorList is every reason that a package or a configuration was refused.
// [errors.Is] and [errors.As] look at each.
type ErrorList = diag.List

// A Frame is one call in a plugin's stack: its Function, File and Line.
type Frame = diag.Frame

// A Goroutine is a parked goroutine of a plugin: its ID, what it is Waiting for, and its Stack.
type Goroutine = diag.Goroutine

// A Code names a kind of [Error], and never changes. It is a string, made of the
// words of its constant: ErrLimitFuel is "limit.fuel". It is an error itself:
//
//	if errors.Is(err, cordon.ErrLimitFuel) { ... }
type Code = diag.Code

// The host's own configuration is wrong.
const (
	ErrHostConfig     = diag.HostConfig     // an option that cannot be used
	ErrBindingInvalid = diag.BindingInvalid // an incoherent binding, or a duplicate id
	ErrRulesInvalid   = diag.RulesInvalid   // malformed access rules
	ErrPolicyInvalid  = diag.PolicyInvalid  // a malformed policy
)

// The source does not build. Package compiler returns these.
const (
	ErrBuildLoad        = diag.BuildLoad        // the target or a dependency cannot be found or read
	ErrBuildSyntax      = diag.BuildSyntax      // a syntax error
	ErrBuildType        = diag.BuildType        // a type error
	ErrBuildUnsupported = diag.BuildUnsupported // Go that cannot run in a plugin
	ErrBuildDirective   = diag.BuildDirective   // a wrong //cordon: directive or contract
	ErrBuildToolchain   = diag.BuildToolchain   // no Go toolchain, or an untested release
)

// The package does not verify, or does not link.
const (
	ErrPackageFormat  = diag.PackageFormat  // empty, truncated, damaged or not a package
	ErrPackageVersion = diag.PackageVersion // written in a newer format
	ErrPackageSize    = diag.PackageSize    // beyond a limit on size or complexity
	ErrVerifyIR       = diag.VerifyIR       // ill-formed or ill-typed
	ErrVerifyManifest = diag.VerifyManifest // the manifest is not what the code implies
	ErrVerifyAccess   = diag.VerifyAccess   // a symbol or an extern that the access rules do not allow
	ErrLinkMissing    = diag.LinkMissing    // a binding that the host does not offer
	ErrLinkMismatch   = diag.LinkMismatch   // a binding that is not what the plugin was built against
)

// The policy refuses, at load or at a host call.
const (
	ErrPolicyDenied  = diag.PolicyDenied  // a capability or effect that is not granted
	ErrPolicyGrant   = diag.PolicyGrant   // a binding rejects its grant's parameters
	ErrPolicyAsync   = diag.PolicyAsync   // an async binding that is not allowed
	ErrPolicyExpired = diag.PolicyExpired // a grant past its time
	ErrPolicyRevoked = diag.PolicyRevoked // a capability that was taken back
	ErrPolicyQuota   = diag.PolicyQuota   // a grant whose calls are used up
)

// A limit stopped the plugin.
const (
	ErrLimitFuel       = diag.LimitFuel
	ErrLimitMemory     = diag.LimitMemory
	ErrLimitTime       = diag.LimitTime
	ErrLimitStack      = diag.LimitStack
	ErrLimitGoroutines = diag.LimitGoroutines
	ErrLimitHostCalls  = diag.LimitHostCalls
	ErrLimitOutput     = diag.LimitOutput
)

// The plugin failed.
const (
	ErrKernelError    = diag.KernelError    // the export returned an error: see PluginError
	ErrKernelPanic    = diag.KernelPanic    // a panic that nothing recovered
	ErrKernelDeadlock = diag.KernelDeadlock // every goroutine waits
	ErrKernelFatal    = diag.KernelFatal    // what Go calls a fatal error
	ErrKernelValue    = diag.KernelValue    // a value of the plugin's that cannot cross
)

// A call was wrong, or something that it needed failed.
const (
	ErrCallExport    = diag.CallExport    // an unknown or ambiguous name
	ErrCallArgument  = diag.CallArgument  // a wrong argument or option
	ErrCallSignature = diag.CallSignature // the caller's types are not the export's
	ErrCallCanceled  = diag.CallCanceled  // the caller's context ended
	ErrCallReentrant = diag.CallReentrant // a binding called its own instance
	ErrCallFinished  = diag.CallFinished  // an earlier call finished the instance
	ErrCallClosed    = diag.CallClosed    // the instance, plugin or host is closed
	ErrBindingFailed = diag.BindingFailed // a binding returned an error
	ErrBindingPanic  = diag.BindingPanic  // a binding panicked
	ErrAuditFailed   = diag.AuditFailed   // the sink could not record a side effect
	ErrInternal      = diag.Internal      // a fault in Cordon itself
)

// A [Server] refuses.
const (
	ErrServerUnknown     = diag.ServerUnknown     // no plugin has that name
	ErrServerBusy        = diag.ServerBusy        // the plugin's queue is full, or the wait was too long
	ErrServerThrottled   = diag.ServerThrottled   // the plugin has overdrawn its fuel rate
	ErrServerQuarantined = diag.ServerQuarantined // the plugin keeps failing
	ErrServerMemory      = diag.ServerMemory      // the server's memory ceiling is reached
	ErrServerStart       = diag.ServerStart       // the plugin's initialization or start hook failed
	ErrSettingsInvalid   = diag.SettingsInvalid   // settings that do not suit the plugin
)

// CodeOf returns the code of the first [Error] in err's tree, or "" if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

// A PublicError is an error of a binding's that the plugin may read. Any other
// reaches the plugin as a fixed code and message.
type PublicError struct {
	// Code and Message are all that the plugin sees. Code may be empty.
	Code, Message string
	// Cause, which may be nil, is only for the host's caller and the audit log.
	Cause error
}

// Public marks the whole of err's text as fit for a plugin to read. Public(nil) is nil.
func Public(err error) error {
	if err == nil {
		return nil
	}
	return &PublicError{Message: err.Error(), Cause: err}
}

// Error returns the message, and the cause's if that adds to it.
func (e *PublicError) Error() string {
	if e.Cause == nil || e.Cause.Error() == e.Message {
		return e.Message
	}
	return e.Message + ": " + e.Cause.Error()
}

// Unwrap returns the cause.
func (e *PublicError) Unwrap() error { return e.Cause }

// A PluginError is the error that an export returned. It is the cause of an
// [Error] whose code is [ErrKernelError]. The plugin chooses both fields, which
// are cut at 256 bytes and at 4 KiB.
type PluginError struct {
	Code, Message string
}

// Error returns the message, with control characters escaped.
func (e *PluginError) Error() string { return diag.Escape(e.Message) }

// causedBy sets the cause of e, and returns e.
func causedBy(e *Error, cause error) *Error {
	e.Cause = cause
	return e
}

func errClosed(what string) *Error { return diag.Errorf(ErrCallClosed, "the %s is closed", what) }
