package sandbox

import (
	"context"
	"fmt"
	"io"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/outlet"
)

// ConsoleWrite is the capability that printing needs.
const ConsoleWrite = "console.write"

const consoleID = "cordon.console.write"

type console struct {
	stdout, stderr io.Writer
	outlet         outlet.Outlet
}

type consoleWrite struct {
	ctx    context.Context
	stream int // 1 is standard output
	text   string
}

func (c *console) binding() Binding {
	return Binding{
		ID:         consoleID,
		Capability: ConsoleWrite,
		Effects:    ir.HostStateWrite,
		Cost:       Cost{Fixed: 500},
		Audit:      AuditSummary,
		Func:       Direct(c.write),
	}
}

// write ignores the writer's errors, as Go's print does.
func (c *console) write(in consoleWrite) (_ struct{}) {
	w, h := c.stderr, HostCallFrom(in.ctx)
	if in.stream == 1 {
		w = c.stdout
	}
	if in.text == "" || h.ChargeOutput(int64(len(in.text))) != nil || w == nil || w == io.Discard {
		return
	}
	c.outlet.Send(outlet.Write{
		Size: len(in.text),
		Do:   func() { _, _ = io.WriteString(w, in.text) },
		Dropped: func(bytes int) {
			_, _ = fmt.Fprintf(w, "\n[cordon: the console stalled, and %d bytes were dropped]\n", bytes)
		},
		Deadline: h.call.deadline(),
		Stop:     h.call.limit().Done(),
		// A slow reader must not cost a served plugin its state.
		Patient: !h.call.plugin.served,
	})
	return
}
