package diag

import (
	"errors"
	"strconv"
	"strings"
)

// ExitedCleanly reports whether an export is a main that ended with os.Exit(0).
// It has no result to miss, so that is no failure of a command.
func ExitedCleanly(export string, err error) bool {
	status, ok := ExitStatus(err)
	return ok && status == 0 && export == "main"
}

// ExitStatus returns the argument of os.Exit, if err says that a kernel called
// that. Like any message, this is the kernel's own word.
func ExitStatus(err error) (status int, ok bool) {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Code != KernelFatal {
		return 0, false
	}
	number, ok := strings.CutPrefix(e.Message, "os.Exit(")
	status, err = strconv.Atoi(strings.TrimSuffix(number, ")"))
	return status, ok && err == nil
}
