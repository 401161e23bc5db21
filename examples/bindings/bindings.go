package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cordon/cordon"
)

var celsius = map[string]int{"Vienna": 24, "Cairo": 31}

// A scope is the parameters of a grant of weather.current.read.
type scope struct {
	Cities []string
}

var currentCelsius = cordon.Binding{
	ID:         "host.weather.currentCelsius",
	Version:    "1.0.0",
	Capability: "weather.current.read",
	Effects:    cordon.HostStateRead,
	Cost:       cordon.Cost{Fixed: 2},
	Audit:      cordon.AuditResources,
	Resource:   "weather:{0}",
	Safety:     cordon.ReadOnly,
	Validate: func(s scope) error {
		if len(s.Cities) == 0 {
			return errors.New("it names no city")
		}
		return nil
	},
	Func: func(ctx context.Context, city string) (int, error) {
		if s, _ := cordon.HostCallFrom(ctx).Params().(scope); !slices.Contains(s.Cities, city) {
			return 0, &cordon.PublicError{Code: "weather.scope", Message: "that city is outside the grant"}
		}
		return celsius[city], nil
	},
}

// tomorrowCelsius is slow, so it runs off the kernel's thread.
var tomorrowCelsius = cordon.Binding{
	ID:         "host.weather.tomorrowCelsius",
	Capability: "weather.forecast.read",
	Effects:    cordon.HostStateRead | cordon.Concurrency,
	Audit:      cordon.AuditSummary,
	Async:      true,
	Func: func(ctx context.Context, city string) int {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
		}
		return celsius[city] + 1
	},
}
