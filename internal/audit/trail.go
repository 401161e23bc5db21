package audit

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/redact"
)

// A Trail is the events of one run. Once it is open, any goroutine may record.
type Trail struct {
	// Caller is the plugin that the run serves, if there is one. Set it before any goroutine records.
	Caller string

	sink       Sink
	ctx        context.Context
	subject    *Subject
	id, export string
	start      time.Time
	sequence   atomic.Int64
}

// NewID returns a prefix for the ids of runs that no other is likely to have.
func NewID() string { return fmt.Sprintf("%016x", rand.Uint64()) }

// RunID returns the id of the nth run with a prefix.
func RunID(prefix string, n uint64) string { return prefix + "-" + strconv.FormatUint(n, 10) }

// Open begins the trail now. The sink is given the values of ctx, but not its end.
func (t *Trail) Open(ctx context.Context, sink Sink, subject *Subject, id, export string) {
	t.sink, t.ctx, t.subject = sink, context.WithoutCancel(ctx), subject
	t.id, t.export, t.start = id, export, time.Now()
}

// Start returns when the trail was opened.
func (t *Trail) Start() time.Time { return t.start }

// Record completes an event, makes its text safe, and gives it to the sink.
func (t *Trail) Record(e *Event) (err error) {
	e.RunID, e.Sequence, e.Subject, e.Export, e.Caller = t.id, t.sequence.Add(1), *t.subject, t.export, t.Caller
	if e.Resource != "" || e.Message != "" {
		e.Resource, e.Message = redact.Text(e.Resource), redact.Text(e.Message)
	}
	if fields := e.Fields; fields != nil {
		e.Fields = make(map[string]string, len(fields))
		for name, value := range fields {
			e.Fields[redact.Text(name)] = redact.Field(name, value)
		}
	}
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("panic: %v", v)
		}
	}()
	return t.sink(t.ctx, *e)
}
