//go:build cordon

package kernel

import (
	"context"

	"github.com/cordon/cordon/internal/guest/rt"
)

func goroutineID() int { return rt.GoroutineID() }

// service is never reached: the compiler gives each instance of Host its own body.
func service[T any](context.Context) (none T) { return none }

func caller(context.Context) string { return callerName() }

//cordon:extern cordon.service.caller none Allocates
func callerName() string { panic("the compiler replaces this body") }
