package guest

// A Replacement says how a package of the standard library differs in a kernel.
// Its patch, if it has one, applies in every case.
type Replacement struct {
	Reason string
	// Whole says that the package of the same path under std stands in for it.
	Whole bool
	// Sealed keeps GOROOT's declarations only for others to type-check against: a
	// build that reaches one of its functions is refused, and init does not run.
	// Keep lists exceptions: files, functions, methods (as T.M) and variables.
	Sealed bool
	Keep   []string
	// Omit lists files of GOROOT to leave out.
	Omit []string
	// Instead is the remedy that a refusal gives.
	Instead string
}

// Replacements is the table of all changes to the standard library, by import path.
var Replacements = map[string]Replacement{
	"runtime": {Whole: true, Reason: "Go's own runtime manages threads and raw memory"},
}
