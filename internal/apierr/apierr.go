// Package apierr converts errors for the packages that use both the public API
// and the internal packages, such as the compiler and the command.
package apierr

import (
	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/diag"
)

// Inward converts an error of the public API. Any other stays as it is, as do causes.
func Inward(err error) error {
	switch e := err.(type) { //nolint:errorlint // only the outermost is converted
	case *cordon.Error:
		return inward(e)
	case cordon.ErrorList:
		list := make(diag.List, len(e))
		for i := range e {
			list[i] = inward(e[i])
		}
		return list
	}
	return err
}

func inward(e *cordon.Error) *diag.Error {
	d := &diag.Error{Code: diag.Code(e.Code), Pos: e.Pos, Message: e.Message, Remedy: e.Remedy, Stack: frames(e.Stack), Cause: e.Cause}
	for _, g := range e.Goroutines {
		d.Goroutines = append(d.Goroutines, diag.Goroutine{ID: g.ID, Waiting: g.Waiting, Stack: frames(g.Stack)})
	}
	return d
}

func frames(stack []cordon.Frame) (converted []diag.Frame) {
	for _, f := range stack {
		converted = append(converted, diag.Frame(f))
	}
	return converted
}

// Outward converts an error for the public API.
func Outward(err error) error {
	switch e := err.(type) { //nolint:errorlint // only the outermost is converted
	case *diag.Error:
		return outward(e)
	case diag.List:
		list := make(cordon.ErrorList, len(e))
		for i := range e {
			list[i] = outward(e[i])
		}
		return list
	case *diag.Returned:
		return (*cordon.PluginError)(e)
	}
	return err
}

func outward(e *diag.Error) *cordon.Error {
	public := &cordon.Error{Code: cordon.Code(e.Code), Pos: e.Pos, Message: e.Message, Remedy: e.Remedy, Cause: Outward(e.Cause)}
	for _, f := range e.Stack {
		public.Stack = append(public.Stack, cordon.Frame(f))
	}
	return public
}
