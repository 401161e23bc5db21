package trace

import (
	"io"
	"runtime"
)

// Tracing never starts, so there is nothing to annotate.

func Start(io.Writer) error          { return runtime.StartTrace() }
func Stop()                          {}
func IsEnabled() bool                { return false }
func (*FlightRecorder) Start() error { return runtime.StartTrace() }
func (*FlightRecorder) Stop()        {}

func (*FlightRecorder) WriteTo(io.Writer) (int64, error) { return 0, runtime.StartTrace() }

func userTaskCreate(_, _ uint64, _ string) {}
func userTaskEnd(uint64)                   {}
func userRegion(_, _ uint64, _ string)     {}
func userLog(uint64, string, string)       {}
