package engine

import (
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// faultTexts gives Go's message for each fault, and the one for a negative X where that differs.
var faultTexts = map[abi.Fault]struct{ text, negative string }{
	abi.FaultNil:     {"invalid memory address or nil pointer dereference", ""},
	abi.FaultDivide:  {"integer divide by zero", ""},
	abi.FaultShift:   {"negative shift amount", ""},
	abi.FaultIndex:   {"index out of range [X] with length Y", "index out of range [X]"},
	abi.FaultHighLen: {badSlice + "[:X] with length Y", badSlice + "[:X]"},
	abi.FaultHighCap: {badSlice + "[:X] with capacity Y", badSlice + "[:X]"},
	abi.FaultLow:     {badSlice + "[X:Y]", badSlice + "[X:]"},
	abi.FaultMaxLen:  {badSlice + "[::X] with length Y", badSlice + "[::X]"},
	abi.FaultMaxCap:  {badSlice + "[::X] with capacity Y", badSlice + "[::X]"},
	abi.FaultHigh3:   {badSlice + "[:X:Y]", badSlice + "[:X:]"},
	abi.FaultLow3:    {badSlice + "[X:Y:]", badSlice + "[X::]"},
	abi.FaultArray:   {"cannot convert slice with length Y to array or pointer to array with length X", ""},
	abi.FaultMakeLen: {"makeslice: len out of range", ""},
	abi.FaultMakeCap: {"makeslice: cap out of range", ""},
	abi.FaultLiteral: {"unsafe: cannot write to the memory of a string literal", ""},
	abi.FaultGrow:    {"growslice: len out of range", ""},
}

const badSlice = "slice bounds out of range "

// lastFault says why the last unwinding began.
func (t *thread) lastFault() (ir.Cause, string) {
	site := abi.Site{Fault: abi.FaultNil}
	id := t.heap.Load32(abi.AddrFault)
	if id >= abi.FirstSite && int(id) < len(t.in.p.module.Sites) {
		site = t.in.p.module.Sites[id]
	}
	x, y := t.heap.Load64(abi.AddrFaultX), t.heap.Load64(abi.AddrFaultY)
	if site.Fault == abi.FaultAssertion {
		return ir.CauseAssertion, "interface conversion: " + t.failedAssertion(&t.in.p.instrs[id], uint32(x))
	}
	texts, ok := faultTexts[site.Fault]
	if !ok {
		return ir.CauseRaise, ""
	}
	text, first := texts.text, strconv.FormatUint(x, 10)
	if int64(x) < 0 && !site.Unsigned && texts.negative != "" {
		text, first = texts.negative, strconv.FormatInt(int64(x), 10)
	}
	text = strings.Replace(strings.Replace(text, "X", first, 1), "Y", strconv.FormatUint(y, 10), 1)
	return ir.CauseFault, "runtime error: " + text
}

func (t *thread) failedAssertion(instr *siteInstr, handle uint32) string {
	types, k := &t.in.types, t.in.p.k
	have, want := types.ByHandle(handle), instr.to
	haveName, wantName := t.typeName(handle, maxTypeInMessage), k.TypeString(want)
	if k.Kind(want) == ir.Interface {
		t.heap.Fuel -= 4 * int64(len(k.Under(want).Requires)) // not by Charge, which may leave by a panic
		if sel, missing := types.Missing(have, want); missing && have != ir.NoType {
			return haveName + " is not " + wantName + ": missing method " + clip(k.Selectors[sel].Name)
		}
		return "interface is nil, not " + wantName
	}
	s := k.TypeString(instr.from) + " is " + haveName + ", not " + wantName
	switch {
	case haveName != wantName:
		return s
	case types.Type(have).Pkg != k.Types[want].Pkg:
		return s + " (types from different packages)"
	default:
		return s + " (types from different scopes)"
	}
}
