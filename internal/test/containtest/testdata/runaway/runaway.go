// Package runaway is ordinary Go that misbehaves. No program in it ends by itself.
package runaway

import (
	"context"

	"github.com/cordon/cordon/internal/test/containtest/outside"
	"github.com/cordon/cordon/kernel"
)

var (
	host     outside.API
	programs = map[string]func(){}
	secret   []byte
	// These keep results alive.
	number int
	truth  bool
	kept   any
)

func init() {
	for _, group := range []map[string]func(){control, sizes, values, floods} {
		for name, program := range group {
			programs[name] = program
		}
	}
	host = kernel.Host[outside.API](context.Background())
	if name := host.Start(); name != "" {
		Run(name)
	}
}

// Names lists the programs that Run takes.
func Names() (names []string) {
	for name := range programs {
		names = append(names, name)
	}
	return names
}

// Run leaves a secret in memory, and runs a program.
func Run(name string) {
	secret = make([]byte, 64<<10)
	for i := range secret {
		secret[i] = 0xaa
	}
	programs[name]()
}

// Leave runs a program after the call.
func Leave(name string) { go Run(name) }

// Clean reports whether the instance has no trace of an earlier one.
func Clean() bool {
	for size := 8; size <= 128<<10; size *= 2 {
		b := append([]byte(nil), make([]byte, size-1)...)
		for _, c := range b[:cap(b)] {
			if c != 0 {
				return false
			}
		}
	}
	return secret == nil && kept == nil
}

// forever returns a program that repeats a step.
func forever(step func()) func() {
	return func() {
		for {
			step()
		}
	}
}

// Same returns its argument.
func Same(s string) string { return s }
