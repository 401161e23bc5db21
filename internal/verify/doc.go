// Package verify decides whether a kernel is well-formed and type-safe.
//
// [File] is what a host calls: it decodes a file, verifies the kernel,
// compares the manifest with the one that the code implies, and applies the
// host's access rules. [Kernel] and [Access] take a kernel that is in memory.
//
// They assume that an enemy wrote the input. They take time in proportion to
// its size, recurse only to the depths that package ir's limits state, and
// return errors instead of panicking. Code that runs after them may rely on
// every rule in package ir's comments.
//
// Passing says nothing of authority: linking checks externs against a policy.
//
// # Stages
//
// Each stage runs only if those before it found nothing, and relies on them.
//
//  1. Limits: the kernel is within package ir's bounds on size.
//  2. Tables: each entry is well-formed, and each index in it leads somewhere.
//  3. Containment: no type holds itself by value, so a walk over its parts ends.
//  4. Meaning: static data suits its types, each function's code is sound, and
//     methods, externs and exports agree with what the code does.
//  5. The manifest is derived from the kernel, and compared with the file's.
//  6. Access: all that plugin code takes from the library is allowed by the rules.
//
// # Code
//
// A register is defined once, and is visible from there to the end of the
// construct around it. A definition thus dominates its uses by construction, and
// one pass with a stack of scopes checks a function: there is no control-flow
// graph and no fixed point. The types of an instruction are checked against the
// signature in its row of ir's table, or by a rule in ops.go where no signature
// can state them.
//
// # Access
//
// Most references name their symbol, and are matched against the rules one by one
// (references.go). A method that is invoked through an interface has no such name.
// So dispatch.go builds a graph of the conversions between interfaces, and follows
// each type with a denied method through it. That is the one part that is not
// linear, and it has a budget of steps.
package verify
