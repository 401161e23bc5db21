package load

import (
	"go/ast"
	"go/scanner"
	"go/version"
	"runtime"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

// ownLanguage is the latest that go/parser and go/types know, or "" in a development
// build of Go. The toolchain may be a later one. Its library is then read as this
// language, which suits each tested release, and so is a plugin that uses nothing new.
var ownLanguage = toolchain{release: runtime.Version()}.language()

// readable returns the language as which code of some version is checked.
func readable(v string) string {
	if ownLanguage != "" && version.Compare(v, ownLanguage) > 0 {
		return ownLanguage
	}
	return v
}

// dropGenericMethods takes out of a library's file those that the parser refused,
// and returns the other errors. The patches supersede their callers.
func (u *unit) dropGenericMethods(f *ast.File, errs scanner.ErrorList) scanner.ErrorList {
	return slices.DeleteFunc(errs, func(e *scanner.Error) bool {
		if !u.library || !strings.Contains(e.Msg, "method must have no type parameters") {
			return false
		}
		pos := u.fset.File(f.FileStart).Pos(e.Pos.Offset)
		f.Decls = slices.DeleteFunc(f.Decls, func(decl ast.Decl) bool { return decl.Pos() <= pos && pos < decl.End() })
		return true
	})
}

// blameOwnRelease adds a remedy to the first of some errors in code of version v,
// if they may come from a feature that this compiler does not know.
func blameOwnRelease(errs diag.List, v string) diag.List {
	if len(errs) > 0 && readable(v) != v {
		errs[0] = errs[0].Fix("if this is new in %s, install Cordon again with that release, since this one was built with %s", v, ownLanguage)
	}
	return errs
}
