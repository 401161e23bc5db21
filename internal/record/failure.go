package record

import (
	"errors"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

// maxText bounds each text of a Failure.
const maxText = 32 << 10

// A Failure is how a run failed. Its texts are escaped.
type Failure struct {
	Code    diag.Code `json:"code"`
	Message string    `json:"message"`
	Remedy  string    `json:"remedy,omitempty"`
	// Traceback is in Go's style.
	Traceback string `json:"traceback,omitempty"`
}

// Describe returns what a plugin's author may know of an error, or nil for none.
// It leaves out every text that the host's own code wrote, since that never crossed.
func Describe(err error) *Failure {
	if err == nil {
		return nil
	}
	e, ok := errors.AsType[*diag.Error](err)
	if !ok {
		e = &diag.Error{Code: diag.Internal}
	}
	f := &Failure{Code: e.Code, Message: "the host's own log has the cause", Traceback: diag.Clip(e.Traceback(), maxText)}
	switch class, _, _ := strings.Cut(string(e.Code), "."); {
	case class == "kernel", class == "limit", class == "policy", class == "command", e.Code == diag.CallCanceled, e.Code == diag.CallClosed:
		f.Message, f.Remedy = diag.Escape(diag.Clip(e.Message, maxText)), diag.Escape(diag.Clip(e.Remedy, maxText))
	case e.Code == diag.CallArgument:
		f.Message = "the host's arguments did not suit the export"
	case e.Code == diag.ServerMemory:
		f.Message = "the server had no memory to spare"
	}
	return f
}
