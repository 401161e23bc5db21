package kerneltest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon/kernel/kerneltest"
)

type base struct{ Promoted World }

// The compiler injects these same fields.
func TestExtensionInjects(t *testing.T) {
	type ext struct {
		base
		World
		Named  base
		Absent fmt.Stringer
		Any    any
		hidden World
	}
	fake := printingWorld{}
	got := kerneltest.Extension[ext](kerneltest.WithService[World](t.Context(), fake))
	if want := (ext{base: base{fake}, World: fake, hidden: nil}); *got != want {
		t.Errorf("got %#v, want %#v", *got, want)
	}
}

func TestExtensionNeedsAStruct(t *testing.T) {
	defer func() {
		if text, _ := recover().(string); !strings.Contains(text, "*kerneltest_test.Filter is not a struct") {
			t.Errorf("panic: %q", text)
		}
	}()
	kerneltest.Extension[*Filter](t.Context())
}

type limits struct{ N int }

func (l *limits) Validate() error {
	if l.N = min(l.N, 10); l.N < 0 {
		return errors.ErrUnsupported
	}
	return nil
}

// On a server too, Validate may have a pointer receiver, and what it changes is kept.
func TestConfigureWithAPointerMethod(t *testing.T) {
	variable := limits{1}
	t.Run("configured", func(t *testing.T) {
		if err := kerneltest.Configure(t, &variable, limits{-1}); err == nil || variable.N != 1 {
			t.Errorf("%v, %v", variable, err)
		}
		if err := kerneltest.Configure(t, &variable, limits{99}); err != nil || variable.N != 10 {
			t.Errorf("%v, %v", variable, err)
		}
	})
	if variable.N != 1 {
		t.Errorf("after the test it is %v", variable)
	}
}
