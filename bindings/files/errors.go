package files

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/internal/report"
)

// The codes that package kernel/files knows.
const (
	codeDenied   = "file.denied"
	codeInvalid  = "file.invalid"
	codeNotExist = "file.notexist"
	codeExist    = "file.exist"
	codeLimit    = "file.limit"
	codeQuota    = "file.quota"
	codeFailed   = "file.failed"
)

var (
	errOutside   = report.Errorf(codeDenied, "denied: a name must be relative to its mount, with no .. or backslash")
	errLinkOut   = report.Errorf(codeDenied, "denied: a link leads out of the mount")
	errSpecial   = report.Errorf(codeDenied, "denied: it is or holds a link or a special file")
	errReadOnly  = report.Errorf(codeDenied, "denied: it is or holds a read-only file")
	errUnnamed   = report.Errorf(codeDenied, "denied: the mount is private, and the host has not named the plugin; load it with WithName, or give its grant an owner")
	errReserved  = report.Errorf(codeDenied, "denied: the name is reserved")
	errRoot      = report.Errorf(codeDenied, "denied: it is the root of the mount")
	errMalformed = report.Errorf(codeInvalid, "the name is not a clean path such as dir/file.txt")
	errTooLong   = report.Errorf(codeInvalid, "a name may have %d bytes and %d elements, each of %d bytes", maxName, maxDepth, maxElement)
	errIsDir     = report.Errorf(codeInvalid, "is a directory")
	errNotDir    = report.Errorf(codeInvalid, "not a directory")
	errIntoSelf  = report.Errorf(codeInvalid, "a directory cannot move into itself")
	errOffset    = report.Errorf(codeInvalid, "negative offset")
	errNotEmpty  = report.Errorf(codeExist, "directory not empty")
)

// public gives an error a fixed text, since the system's may hold a path of the host's.
func public(err error) error {
	if _, ok := errors.AsType[*cordon.PublicError](err); ok || err == nil {
		return err
	}
	e := &cordon.PublicError{Code: codeFailed, Message: "the host could not complete the operation", Cause: err}
	switch {
	case errors.Is(err, fs.ErrNotExist): // first, since on Windows ENOTDIR is one of these
		e.Code, e.Message = codeNotExist, fs.ErrNotExist.Error()
	case errors.Is(err, syscall.ENOTDIR):
		return errNotDir
	case errors.Is(err, syscall.ENOTEMPTY):
		return errNotEmpty
	case errors.Is(err, fs.ErrExist):
		e.Code, e.Message = codeExist, fs.ErrExist.Error()
	case errors.Is(err, fs.ErrPermission):
		e.Code, e.Message = codeDenied, fs.ErrPermission.Error()
	case errors.Is(err, syscall.ENOSPC):
		e.Message = "the disk is full"
	}
	return e
}
