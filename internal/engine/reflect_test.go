package engine

import (
	"fmt"
	"testing"
)

// TestReflectionIsTypeSafe runs each body with refs to an int, a pointer, a struct, and slices of both.
func TestReflectionIsTypeSafe(t *testing.T) {
	const kernel = `
type Celsius int
type Pair struct{ n Celsius; p *int }
type Stringer interface{ String() string }
export F = F
func refTo(x any) ref {
	r ref = refof x
	e ref = refelem r
	return e
}
func F() bool {
	zero = const 0
	one = const 1
	two = const 2
	pp *Pair = new
	pb any = box pp
	pair = call refTo pb
	number ref = reffield pair zero
	pointer ref = reffield pair one
	is []int = makeslice one two
	ib any = box is
	ints ref = refof ib
	ps []*int = makeslice one two
	psb any = box ps
	pointers ref = refof psb
	sp *Stringer = new
	sb any = box sp
	stringer = call refTo sb
	%s
	return ok
}`
	const (
		isSet    = "\nmissing = isnil p\nok = not missing"
		nonZero  = "\na opaque = refaddr r\nmissing = isnil a\nok = not missing"
		positive = "\nok = lt zero n"
	)
	for body, allowed := range map[string]bool{
		"p *int = refcast number" + isSet:                     true,
		"p *int = refcast pointer" + isSet:                    false,
		"p **int = refcast number" + isSet:                    false,
		"r ref = reffield pair two" + nonZero:                 false,
		"r ref = reffield ints zero" + nonZero:                false,
		"r ref = refindex ints zero" + nonZero:                true,
		"r ref = refindex ints one" + nonZero:                 false,
		"r ref = refindex pair zero" + nonZero:                false,
		"r ref = refelem number" + nonZero:                    false,
		"r ref = refelem pointer" + nonZero:                   false,
		"h uint32 = const 999999\nr ref = refnew h" + nonZero: false,
		"ok = refassign number number":                        true,
		"ok = refassign pointer number":                       false,
		"ok = refassign pointers ints":                        false,
		"ok = refassign stringer number":                      false,
		"ok = refpoint pointer number":                        true,
		"ok = refpoint pointer pair":                          false,
		"ok = refmake ints one two":                           true,
		"ok = refmake ints two one":                           false,
		"ok = refmake pair one two":                           false,
		"ok = refslice ints ints one two two":                 true,
		"ok = refslice pointers ints zero one one":            false,
		"big = const 3\nok = refslice ints ints zero one big": false,
		"n = refcopy ints ints" + positive:                    true,
		"n = refcopy pointers ints" + positive:                false,
	} {
		in := instantiate(t, compile(t, Options{CollectAlways: true}, fmt.Sprintf(kernel, body)), Config{Limits: limits})
		if got, _, err := in.try(t.Context(), ample, "F"); err != nil || (got != 0) != allowed {
			t.Errorf("%s\ngave %d, %v; want %v", body, got, err, allowed)
		}
	}
}
