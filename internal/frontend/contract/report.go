package contract

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/cordon/cordon/internal/diag"
)

// A Report collects the mistakes in some contracts.
type Report struct {
	// Position formats a position.
	Position func(token.Pos) string
	Errors   diag.List
}

// A Mistake is an error in a Report.
type Mistake struct{ err *diag.Error }

// Errorf records a mistake, unless the same was said at the same place: an
// embedded method is met once for each service that has it.
func (r *Report) Errorf(pos token.Pos, format string, args ...any) Mistake {
	err := diag.Errorf(diag.BuildDirective, format, args...).At(r.Position(pos))
	if !slices.ContainsFunc(r.Errors, func(e *diag.Error) bool { return e.Pos == err.Pos && e.Message == err.Message }) {
		r.Errors = append(r.Errors, err)
	}
	return Mistake{err}
}

// Fix sets the remedy.
func (m Mistake) Fix(format string, args ...any) { m.err.Remedy = fmt.Sprintf(format, args...) }
