package httpwire

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
)

// An Outcome stands for an error of reading or writing. The zero one is [ErrEnded].
type Outcome struct {
	Kind  Kind
	Limit int64 // of an *http.MaxBytesError
	// Text is that of any other error of a plugin's. The host gives none.
	Text string
}

// A Kind is an index of the errors that both sides know, or one of these.
type Kind uint8

// The kinds that are no such index.
const (
	OK Kind = 100 + iota
	TooLarge
	Other
)

// ErrEnded is the error of using a request after its handler has returned.
var ErrEnded = errors.New("http: the request has ended")

// known returns the error of a kind, or nil past the last.
func known(k Kind) error {
	switch k {
	case 0:
		return ErrEnded
	case 1:
		return io.EOF
	case 2:
		return io.ErrUnexpectedEOF
	case 3:
		return io.ErrShortWrite
	case 4:
		return context.Canceled
	case 5:
		return context.DeadlineExceeded
	case 6:
		return os.ErrDeadlineExceeded
	case 7:
		return http.ErrBodyNotAllowed
	case 8:
		return http.ErrContentLength
	case 9:
		return http.ErrHijacked
	case 10:
		return http.ErrNotSupported
	case 11:
		return http.ErrHandlerTimeout
	case 12:
		return http.ErrBodyReadAfterClose
	}
	return nil
}

// OutcomeOf describes an error, which may be nil, without its text.
func OutcomeOf(err error) Outcome {
	if err == nil {
		return Outcome{Kind: OK}
	}
	for e := err; e != nil; e = errors.Unwrap(e) {
		if large, ok := e.(*http.MaxBytesError); ok { //nolint:errorlint // errors.As would link reflection into every kernel
			return Outcome{Kind: TooLarge, Limit: large.Limit}
		}
	}
	for k := Kind(0); known(k) != nil; k++ {
		// Only io.EOF itself is the end of a body.
		if target := known(k); err == target || target != io.EOF && errors.Is(err, target) { //nolint:errorlint // see above
			return Outcome{Kind: k}
		}
	}
	return Outcome{Kind: Other}
}

// Err returns the error that o stands for.
func (o *Outcome) Err() error {
	switch err := known(o.Kind); {
	case o.Kind == OK:
		return nil
	case o.Kind == TooLarge:
		return &http.MaxBytesError{Limit: o.Limit}
	case err != nil:
		return err
	case o.Text != "":
		return errors.New(o.Text)
	}
	return errors.New("http: the transfer failed")
}

// BodyAllowed reports whether a response with a status may have a body.
func BodyAllowed(status int) bool {
	return status >= http.StatusOK && status != http.StatusNoContent && status != http.StatusNotModified
}

// Interim reports whether a status is followed by another.
func Interim(status int) bool {
	return status >= http.StatusContinue && status < http.StatusOK && status != http.StatusSwitchingProtocols
}
