// Package code holds packages that have been verified and compiled.
//
// [Cache.Get] verifies a package and [Cache.Compile] makes its native code, each
// once for all who load the same bytes. A [Code] knows nothing of bindings,
// policies or signers. The bytes, and the names in them, are untrusted.
package code

import (
	"container/list"
	"sync"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A Code is a verified package: all that plugins loaded from the same bytes share.
type Code struct {
	key  cacheKey
	hash string

	// The cache's mutex guards these.
	refs    int
	idle    *list.Element
	weight  int64 // bytes of memory
	refused bool

	// Each of these is set once, in the one place of verifying.
	verifying semaphore
	file      []byte // for recordings
	decoded   *ir.File
	kernel    *ir.Kernel // without the bodies of functions, which take many times the file's size
	layouts   *layout.Table

	// The program is set once, in the one place of compiling.
	compiling semaphore
	program   *engine.Program
	// codeWeight is the part of weight that is for the program's machine code.
	codeWeight int

	plans sync.Map // planKey to *marshal.Plan
}

// File returns the unsigned package's bytes, which must not be changed.
func (c *Code) File() []byte { return c.file }

// Kernel returns the kernel, without the bodies of its functions.
func (c *Code) Kernel() *ir.Kernel { return c.kernel }

// Layouts returns those of the kernel's types.
func (c *Code) Layouts() *layout.Table { return c.layouts }

// Program returns the native code, once it has been compiled.
func (c *Code) Program() *engine.Program { return c.program }
