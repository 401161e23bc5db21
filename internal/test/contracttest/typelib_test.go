package contracttest

import (
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/test/contracttest/probe"
	"github.com/cordon/cordon/internal/test/contracttest/probe/shapes"
	"github.com/cordon/cordon/kernel/kerneltest"
)

const transcript = `type probe.Line Line
method Area () (int)
type probe.Square Square
field Mutex sync.Mutex <>
field Side int <cm>
field Inner probe.Shape <>
field Data []uint8 <>
field Hidden probe.hidden <>
method Area () (int)
method First () (uint8)
method Grow (string,[]int) (string,error)
type shapes.Square Square
shape Line 0
shape Square 0
probe.Line
typelib: "hidden": not an exposed type
ambiguous true
shapes.Square
probe.Line
typelib: nil: not an exposed type
set
typelib: probe.Square.Side: wrong type: it is int, not int64
typelib: probe.Square.Side: wrong type: it is int, not nil
set
typelib: probe.Square.Inner: wrong type: it is probe.Shape, not int
set
typelib: probe.Square.secret: no such member
typelib: probe.Square.Side: needs a pointer that is not nil
3
nil
8
typelib: probe.Square.Side: needs a pointer that is not nil
typelib: probe.hidden: not an exposed type
[grown nil]
[36]
[7]
[0]
typelib: probe.Square.Area: needs a pointer that is not nil
typelib: probe.Square.Grow: wrong type: the number of arguments is 2, not 0
typelib: probe.Square.Grow: wrong type: argument 2 is []int, not int
typelib: probe.Square.Lock: no such member
typelib: probe.Square.private: no such member
typelib: probe.Square.First: the method panicked: runtime error: index out of range [0] with length 0`

// ungranted starts a plugin with no bindings and no grants.
func ungranted(t *testing.T, target string) *cordon.Instance {
	t.Helper()
	plugin := must(newHost(t, nil).Load(t.Context(), must(compiler.Build(t.Context(), target))(t), cordon.NewPolicy()))(t)
	return must(plugin.NewInstance(t.Context()))(t)
}

func TestTypelibAndGoroutineIDs(t *testing.T) {
	kerneltest.Expose[shapes.Square]()
	kerneltest.Expose[probe.Square]()
	kerneltest.Expose[probe.Line]()
	if got := strings.Join(probe.Transcript(), "\n"); got != transcript {
		t.Errorf("natively:\n%s", got)
	}

	instance := ungranted(t, "probe")
	var lines []string
	must(instance.Call(t.Context(), "Transcript", cordon.WithResults(&lines)))(t)
	if got := strings.Join(lines, "\n"); got != transcript {
		t.Errorf("in the sandbox:\n%s", got)
	}
	var ids [3]int
	must(instance.Call(t.Context(), "Goroutines", cordon.WithResults(&ids)))(t)
	if ids != [3]int{1, 2, 1} {
		t.Errorf("goroutine ids: %v", ids)
	}
}

func TestListingMethodsDoesNotLinkThem(t *testing.T) {
	var n int
	must(ungranted(t, "testdata/lister").Call(t.Context(), "Methods", cordon.WithResults(&n)))(t)
	if n != 1 {
		t.Errorf("got %d methods, want 1", n)
	}
}
