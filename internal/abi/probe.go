package abi

import "github.com/cordon/cordon/internal/ir"

// The globals that a module with probes exports.
const (
	// GlobalWhere is an i64: the stack word's address, above the ProbeID of the running line.
	GlobalWhere = "where"
	// GlobalDue is an i32. A probe that finds no more fuel than this calls
	// ImportRefuel with SiteProbe, before it changes GlobalWhere, and ignores the result.
	GlobalDue = "due"
)

const (
	// SiteProbe is what a probe passes for a site.
	SiteProbe = ^SiteID(0)
	// ProbeMark is added to a ProbeID that stands in a frame in place of a site.
	// The collector never meets one: the callee cannot reach a safepoint.
	ProbeMark = 1 << 31
)

// A ProbeID indexes Module.Probes. 0 is nowhere.
type ProbeID = uint32

// A Probe is a line of a function.
type Probe struct {
	Func ir.FuncID
	Pos  ir.Pos
}
