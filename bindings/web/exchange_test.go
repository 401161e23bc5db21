package web

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

// An overdue is a context whose deadline has passed, but whose timer has not fired yet.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func TestDialThatMeetsTheDeadlineIsATimeout(t *testing.T) {
	dialErr := &cordon.PublicError{Code: codeFailed, Message: "cannot connect", Cause: os.ErrDeadlineExceeded}
	got, _ := errors.AsType[*cordon.PublicError](new(exchange).public(overdue{t.Context()}, dialErr))
	if got.Code != codeTimeout {
		t.Errorf("got %s, want %s", got.Code, codeTimeout)
	}
}
