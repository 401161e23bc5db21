package cordon

import (
	"context"
	"sync/atomic"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
)

// start begins a call of an async binding.
func (l *link) start(m *engine.Memory, args engine.Addr) (func(context.Context) engine.Reply, error) {
	in, f := m.Owner().(*Instance), l.fn.newFrame()
	// The failure also comes with that call's reply, but a plugin need never take it.
	if failure := in.unaudited.Load(); failure != nil {
		return nil, failure
	}
	size, err := in.admit(l, m, args, f)
	if err != nil {
		return nil, err
	}
	// Each call holds its arguments in the host until the plugin takes its reply.
	if err := in.hold(l, size); err != nil {
		return nil, in.refuse(l, m, err)
	}
	call := &HostCall{run: in.runOf(m), link: l}
	call.fuel.Store(m.Fuel())
	deadline := call.run.deadline

	return func(alive context.Context) engine.Reply {
		// The plugin's goroutine may take the reply in a later call, so the end
		// of this one cancels nothing. A cancellation during it ends the instance,
		// unless the call is detached.
		ctx, cancel := context.WithDeadline(context.WithoutCancel(call.run.parent), deadline)
		defer cancel()
		defer context.AfterFunc(alive, cancel)()
		if call.run.detached {
			defer call.run.onHangUp(cancel)()
		}
		call.own = ctx
		o := outcome{size: size}
		l.perform(f, call, &o)
		if o.stop != nil && o.stop.Code == ErrAuditFailed {
			in.unaudited.Store(o.stop)
		}
		return func(m *engine.Memory, results engine.Addr) error {
			in.letGo(size)
			m.Check()
			return in.reply(l, m, results, f, &o)
		}
	}, nil
}

// hold counts host memory that a call of a binding keeps for the instance. Any goroutine may call it.
func (in *Instance) hold(l *link, bytes int64) *Error {
	limits := &in.plugin.limits
	most := min(max(limits[maxMemory], limits[maxArgumentSize]), 1<<40) // so that the sum cannot overflow
	if bytes <= most {
		if atomic.AddInt64(&in.asyncBytes, bytes) <= most {
			return nil
		}
		in.letGo(bytes)
	}
	return diag.Errorf(ErrLimitMemory, "with binding %s, running host calls would hold more than %s", l.ID, bytesize.Format(most)).
		Fix("make fewer async calls at a time, or raise the limit with WithMemory")
}

func (in *Instance) letGo(bytes int64) { atomic.AddInt64(&in.asyncBytes, -bytes) }
