package cordon

import (
	"context"
	"io"
	"sync"
)

// ConsoleWrite is the capability that printing needs, with the effect
// [HostStateWrite]. Every host has its binding; see [WithConsole].
const ConsoleWrite = "console.write"

type console struct {
	mu             sync.Mutex
	stdout, stderr io.Writer
}

type consoleWrite struct {
	ctx    context.Context
	stream int // 1 is standard output
	text   string
}

func (c *console) binding() Binding {
	return Binding{
		ID:         "cordon.console.write",
		Capability: ConsoleWrite,
		Effects:    HostStateWrite,
		Cost:       Cost{Fixed: 100},
		Audit:      AuditSummary,
		Func:       Direct(c.write),
	}
}

// write ignores the writer's errors, as Go's print does.
func (c *console) write(in consoleWrite) (_ struct{}) {
	w := c.stderr
	if in.stream == 1 {
		w = c.stdout
	}
	if HostCallFrom(in.ctx).ChargeOutput(int64(len(in.text))) == nil && w != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		_, _ = io.WriteString(w, in.text)
	}
	return
}
