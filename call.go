package cordon

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"
	"unsafe"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/marshal"
)

// A Budget bounds one call. The methods of [Policy] describe each part.
type Budget struct {
	Fuel      int64
	WallTime  time.Duration
	HostCalls int64
	Allocated int64 // bytes
	Output    int64 // bytes
}

// Usage is what one call used.
type Usage struct {
	Fuel      int64
	HostCalls int64
	Allocated int64 // bytes
	Output    int64 // bytes
	Memory    int64 // the instance's size in bytes when the call ended
}

// A CallOption configures one call.
type CallOption struct {
	budget  Budget
	usage   *Usage
	results []any
	// detached says that the end of the context is told to the plugin, and does not stop the call.
	detached bool
}

// WithBudget replaces parts of the policy's budget for one call, by more or by
// less. A part that is zero stays as the policy has it.
func WithBudget(b Budget) CallOption { return CallOption{budget: b} }

// WithUsage stores what the call used, even if it fails.
func WithUsage(u *Usage) CallOption { return CallOption{usage: u} }

// settings is the sum of a call's options.
type settings CallOption

func (s *settings) apply(opts []CallOption) error {
	for i := range opts {
		opt, b := &opts[i], &s.budget
		o := &opt.budget
		*b = Budget{
			cmp.Or(o.Fuel, b.Fuel), cmp.Or(o.WallTime, b.WallTime), cmp.Or(o.HostCalls, b.HostCalls),
			cmp.Or(o.Allocated, b.Allocated), cmp.Or(o.Output, b.Output),
		}
		if s.usage = cmp.Or(opt.usage, s.usage); opt.results != nil {
			s.results = opt.results
		}
	}
	s.report(Usage{})
	if b := &s.budget; min(b.Fuel, int64(b.WallTime), b.HostCalls, b.Allocated, b.Output) < 0 {
		return diag.Errorf(ErrCallArgument, "the call's budget is negative")
	}
	return nil
}

func (s *settings) report(u Usage) {
	if s.usage != nil {
		*s.usage = u
	}
}

// A Target is what a typed client calls: an [Instance], a server's [Handle], or one extension of either.
type Target interface {
	resolve(routeKey) (callee, error)
}

// A routeKey is an export's name, and the types that a caller expects of it.
type routeKey struct {
	extension, name string
	in, out         reflect.Type
}

// A callee is an export of an instance, or else a route to one on a server.
type callee struct {
	in     *Instance
	export int
	plan   *plan
	route  *route
}

func (in *Instance) resolve(key routeKey) (callee, error) {
	export, plan, err := in.plugin.code.lookup(key)
	return callee{in: in, export: export, plan: plan}, err
}

func (c *code) lookup(key routeKey) (export int, p *plan, err error) {
	if export, err = c.findExport(key.extension, key.name); err == nil {
		p, err = c.planFor(planKey{export, key.in, key.out})
	}
	return export, p, err
}

// Extension returns the methods of one extension, by its name or its type's.
// It tells apart extensions that implement the same contract.
func (in *Instance) Extension(name string) Target { return extension{in, name} }

type extension struct {
	of   Target
	name string
}

func (e extension) resolve(key routeKey) (callee, error) {
	key.extension = e.name
	return e.of.resolve(key)
}

// A Func is an export whose types have been checked. Calling it needs no
// reflection, and allocates only for what the results refer to.
type Func[In, Out any] struct {
	callee
	shared *typedCall[In, Out] // guarded by the instance's turn
}

type planKey struct {
	export  int
	in, out reflect.Type
}

// Lookup finds an export by a name that [Instance.Call] takes. In and Out are
// structs whose fields, in order, are its parameters and results, leaving out
// any context and error; the fields' names do not matter.
//
// It is what generated clients use.
func Lookup[In, Out any](t Target, name string) (*Func[In, Out], error) {
	c, err := t.resolve(routeKey{name: name, in: reflect.TypeFor[In](), out: reflect.TypeFor[Out]()})
	if err != nil {
		return nil, err
	}
	f := &Func[In, Out]{callee: c}
	if c.in != nil {
		f.shared = newTypedCall[In, Out](c.in.plugin, c.plan)
	}
	return f, nil
}

func (c *code) planFor(key planKey) (*plan, error) {
	if p, ok := c.plans.Load(key); ok {
		return p.(*plan), nil
	}
	k := c.kernel
	export := &k.Exports[key.export]
	sig := k.Funcs[export.Func].Sig
	params, results, err := frameFields(key.in, key.out)
	if err == nil {
		err = checkCrossing(params, results)
	}
	var p *plan
	if err == nil {
		p, err = newPlan(marshal.NewLinker(k, c.layouts), k.Under(sig), params, results)
	}
	if err != nil {
		return nil, diag.Errorf(ErrCallSignature, "export %s: %v", export.FullName(), err).
			Fix("the plugin has %s", marshal.Signature(k, sig))
	}
	c.plans.Store(key, p)
	return p, nil
}

// Call runs the export. If that returns an error, so does Call, with the code
// [ErrKernelError]. The results are zero after any error.
func (f *Func[In, Out]) Call(ctx context.Context, args In, opts ...CallOption) (results Out, err error) {
	in := f.in
	if in == nil {
		return callRoute[In, Out](ctx, f.route, args, opts)
	}
	s := &in.plugin.defaults
	if len(opts) > 0 {
		s = &settings{budget: s.budget}
		if err := s.apply(opts); err != nil {
			return results, err
		}
		if s.results != nil {
			return results, errResultsOption()
		}
	}
	if in.detached && ctx.Done() != nil {
		c := newTypedCall[In, Out](in.plugin, f.plan)
		c.args = args
		if err = in.detach(ctx, f.export, &c.exchange, *s); err == nil {
			results = c.results
		}
		return results, err
	}
	if err := in.enter(ctx); err != nil {
		return results, err
	}
	defer in.leave()
	c := f.shared
	c.args = args
	if err = in.execute(ctx, f.export, &c.exchange, s); err == nil {
		results = c.results
	}
	c.args, c.results = *new(In), *new(Out)
	return results, err
}

// A typedCall holds the values of one call of a Func at a time.
type typedCall[In, Out any] struct {
	exchange exchange
	args     In
	results  Out
}

func newTypedCall[In, Out any](p *Plugin, plan *plan) *typedCall[In, Out] {
	c := new(typedCall[In, Out])
	c.exchange = exchange{p, plan, unsafe.Pointer(&c.args), unsafe.Pointer(&c.results)}
	return c
}

// An exchange moves values by a plan.
type exchange struct {
	plugin        *Plugin
	plan          *plan
	args, results unsafe.Pointer
}

func (x *exchange) Put(m *engine.Memory, args engine.Addr) error {
	c := marshal.Copier{Mem: m, Limit: x.plugin.inboundLimit()}
	if err := c.Store(x.plan.args, args, x.args); err != nil {
		return argumentError(err)
	}
	return nil
}

func (x *exchange) Take(m *engine.Memory, results engine.Addr) error {
	c := marshal.Copier{Mem: m, Limit: x.plugin.limits[maxResultSize]}
	if slot := x.plan.failure; slot != nil && slot.Failed(m, results) {
		return returnedError(&c, slot, results)
	}
	if err := c.Load(x.plan.results, results, x.results); err != nil {
		return resultError(&c, err)
	}
	return nil
}

func argumentError(err error) *Error {
	switch {
	case errors.Is(err, marshal.ErrTooLarge):
		return diag.Errorf(ErrCallArgument, "the arguments do not fit the instance's memory").Fix("pass less, or raise the limit with WithMemory")
	case marshal.Named(err):
		return diag.Errorf(ErrCallArgument, "%v", err)
	default:
		return diag.Errorf(ErrCallArgument, "an argument cannot cross: %v", err)
	}
}

func resultError(c *marshal.Copier, err error) error {
	if errors.Is(err, marshal.ErrTooLarge) {
		return diag.Errorf(ErrLimitOutput, "the call's results exceed %s", bytesize.Format(c.Limit)).
			Fix("return less, or raise the limit with WithMaxResultSize")
	}
	return diag.Errorf(ErrKernelValue, "a result cannot cross: %v", err)
}

// maxErrorCode bounds the bytes of the code of an export's error.
const maxErrorCode = 256

func returnedError(c *marshal.Copier, slot *marshal.ErrorSlot, results engine.Addr) error {
	e, err := c.LoadError(slot, results)
	if err != nil {
		return resultError(c, err)
	}
	message := diag.Clip(e.Message, diag.MaxText)
	return &Error{Code: ErrKernelError, Message: message, Cause: &PluginError{diag.Clip(e.Code, maxErrorCode), message}}
}

// call runs an export through an exchange that belongs to this call alone.
func (in *Instance) call(ctx context.Context, export int, x engine.Exchange, s settings) error {
	if in.detached && ctx.Done() != nil {
		return in.detach(ctx, export, x, s)
	}
	if err := in.enter(ctx); err != nil {
		return err
	}
	defer in.leave()
	return in.execute(ctx, export, x, &s)
}

// detach runs a call on a goroutine of its own, which the caller can walk away from.
func (in *Instance) detach(ctx context.Context, export int, x engine.Exchange, s settings) error {
	if err := in.enter(ctx); err != nil {
		return err
	}
	var usage Usage
	err := errAbandoned
	put, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		defer in.leave()
		err = in.execute(context.WithoutCancel(ctx), export, signalingExchange{x, put}, &settings{budget: s.budget, usage: &usage})
	}()
	select {
	case <-done:
	case <-ctx.Done():
		// The caller may change its arguments once it is back, so they must have been copied.
		select {
		case <-put:
			return errCanceled(ctx)
		case <-done:
		}
	}
	s.report(usage)
	return err
}

// A signalingExchange says when the arguments have been copied.
type signalingExchange struct {
	engine.Exchange
	put chan struct{}
}

func (x signalingExchange) Put(m *engine.Memory, args engine.Addr) error {
	defer close(x.put)
	return x.Exchange.Put(m, args)
}
