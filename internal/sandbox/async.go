package sandbox

import (
	"context"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
)

// startAsync begins a call of an async binding.
func (c *Call) startAsync(l *link, run *engine.Run, args engine.Addr) (func(context.Context) engine.Reply, error) {
	in, f := c.instance, l.fn.newFrame()
	// The failure also comes with that call's reply, but a plugin need never take it.
	if failure := in.unaudited.Load(); failure != nil {
		return nil, failure
	}
	size, err := c.admit(l, run, args, f)
	if err != nil {
		return nil, err
	}
	// Each call holds its arguments in the host until the plugin takes its reply.
	if err := in.hold(l, size); err != nil {
		return nil, c.refuseBinding(l, err)
	}
	c.shareWithBinding(run)
	h := &HostCall{call: c, link: l}
	h.fuel.Store(run.Fuel())
	deadline := c.deadline()

	return func(alive context.Context) engine.Reply {
		// The plugin's goroutine may take the reply in a later call, so the end of this one cancels nothing.
		ctx, cancel := context.WithDeadline(context.WithoutCancel(c.ctx), deadline)
		defer cancel()
		defer context.AfterFunc(alive, cancel)()
		if c.told {
			defer c.onHangUp(cancel)()
		}
		h.own = ctx
		o := outcome{size: size}
		c.invoke(l, f, h, &o)
		if o.stop != nil && o.stop.Code == diag.AuditFailed {
			in.unaudited.Store(o.stop)
		}
		return func(run *engine.Run, results engine.Addr) error {
			in.letGo(size)
			run.Check()
			return callOf(run).reply(l, run, results, f, &o)
		}
	}, nil
}

// hold counts host memory that a call of a binding keeps for the instance. Any goroutine may call it.
func (in *Instance) hold(l *link, bytes int64) *diag.Error {
	most := in.mostHeld()
	if bytes <= most {
		if in.held.Add(bytes) <= most {
			return nil
		}
		in.letGo(bytes)
	}
	return diag.Errorf(diag.LimitMemory, "with binding %s, running host calls would hold more than %s", l.ID, bytesize.Format(most)).
		Fix("make fewer async calls at a time, or raise the limit with WithMemory")
}

func (in *Instance) mostHeld() int64 {
	return min(max(in.plugin.maxMemory, in.plugin.maxArguments), 1<<40) // so that a sum cannot overflow
}

func (in *Instance) letGo(bytes int64) { in.held.Add(-bytes) }
