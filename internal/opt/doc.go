// Package opt rewrites a verified kernel into one that runs and compiles faster.
//
// It works after verification, since inlining hides the references that the
// access rules look at. Its output is IR again, and means the same: only the
// fuel and the stack that a call uses can differ. Each [Pass] can be left out.
// The kernel may be hostile, so the work and the growth are bounded.
//
// # Rewriting
//
// Functions are taken callees first, so that a body is inlined in its final form.
// Each is copied once, an instruction at a time, by a writer (rewrite.go) that
// improves what passes through it:
//
//   - A pure instruction is folded if its operands are known, or else replaced by an
//     equal one that is still in scope (fold.go). Scopes are lexical, so what is in
//     scope dominates, and no analysis is needed.
//   - An if on a constant becomes a block or vanishes, and so does code after a branch.
//   - A call whose target is known becomes direct. If the callee is small, its body
//     goes through the same writer, and so is folded with the caller's arguments (inline.go).
//
// Nothing is repeated to a fixed point. A backward pass then drops unused results
// (prune.go). When all functions are done, those that nothing reaches are emptied,
// and runs of statements move out of huge ones (split.go), as do the arms of large
// recursive ones (arms.go).
//
// # Positions
//
// A stack trace must still show the calls of the source. Inlined code therefore
// gets entries of its own in the table of files, each of which records the call
// that it came from. [Kernel.Calls] and [Kernel.Call] unfold a position again.
package opt
