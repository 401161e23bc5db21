package cordon

import (
	"context"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
)

// start begins a call of an async binding.
func (l *link) start(m *engine.Memory, args engine.Addr) (func(context.Context) engine.Reply, error) {
	in, f := m.Owner().(*Instance), l.fn.newFrame()
	size, err := in.admit(l, m, args, f)
	if err != nil {
		return nil, err
	}
	// Each call holds its arguments in the host until the plugin takes its reply.
	limits := &in.plugin.limits
	if in.asyncBytes += size; in.asyncBytes > max(limits[maxMemory], limits[maxArgumentSize]) {
		return nil, in.refuse(l, m, diag.Errorf(ErrLimitMemory, "the arguments of running async calls take %s", bytesize.Format(in.asyncBytes)).
			Fix("make fewer at a time, or raise the limit with WithMemory"))
	}
	call := &HostCall{run: in.runOf(m), link: l}
	call.fuel.Store(m.Fuel())
	deadline := call.run.deadline

	return func(alive context.Context) engine.Reply {
		// The plugin's goroutine may take the reply in a later call, so the end
		// of this one cancels nothing. A cancellation during it ends the instance.
		ctx, cancel := context.WithDeadline(context.WithoutCancel(call.run.parent), deadline)
		defer cancel()
		defer context.AfterFunc(alive, cancel)()
		call.own = ctx
		var o outcome
		l.perform(f, call, &o)
		return func(m *engine.Memory, results engine.Addr) error {
			in.asyncBytes -= size
			m.Check()
			return in.reply(l, m, results, f, &o)
		}
	}, nil
}
