package cordon

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"reflect"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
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
	// Recording is the fuel of the host's work in recording the call. No budget bounds it, but a server's fuel rate does.
	Recording int64
}

// A CallOption configures one call.
type CallOption struct {
	budget  Budget
	usage   *Usage
	results []any
	scope   *string
}

// WithBudget replaces parts of the policy's budget for one call, by more or by
// less. A part that is zero stays as the policy has it.
func WithBudget(b Budget) CallOption { return CallOption{budget: b} }

// WithUsage stores what the call used, even if it fails.
func WithUsage(u *Usage) CallOption { return CallOption{usage: u} }

// WithResults makes [Instance.Call] store the results through pointers, one for
// each result but the error. They are unchanged if the call fails.
func WithResults(pointers ...any) CallOption {
	return CallOption{results: append([]any{}, pointers...)}
}

// sumOptions returns what options come to, and the pointers of WithResults if that is among them.
func sumOptions(opts []CallOption) (o sandbox.Options, results []any, err error) {
	for i := range opts {
		opt := &opts[i]
		o.Budget = policy.Budget(opt.budget).Or(o.Budget)
		o.Usage = cmp.Or((*audit.Usage)(opt.usage), o.Usage)
		if opt.results != nil {
			results = opt.results
		}
		if opt.scope != nil {
			err = errorf(ErrCallArgument, "InScope is only for events")
		}
	}
	if o.Usage != nil {
		*o.Usage = audit.Usage{}
	}
	if b := &o.Budget; min(b.Fuel, int64(b.WallTime), b.HostCalls, b.Allocated, b.Output) < 0 {
		err = errorf(ErrCallArgument, "the call's budget is negative")
	}
	return o, results, err
}

// typedOptions is sumOptions for a call whose results have their types already.
func typedOptions(opts []CallOption) (sandbox.Options, error) {
	o, results, err := sumOptions(opts)
	if err == nil && results != nil {
		err = errorf(ErrCallArgument, "WithResults is only for Instance.Call")
	}
	return o, err
}

func callDynamic(ctx context.Context, t sandbox.Target, name string, args []any) ([]any, error) {
	n := len(args)
	for n > 0 && reflect.TypeOf(args[n-1]) == reflect.TypeFor[CallOption]() {
		n--
	}
	o, pointers, err := sumOptions(convertAll(args[n:], func(opt any) CallOption { return opt.(CallOption) }))
	if err != nil {
		return nil, err
	}
	results, err := sandbox.CallDynamic(ctx, t, name, args[:n], pointers, o)
	return results, publish(err)
}

func callJSON(ctx context.Context, t sandbox.Target, name string, args []json.RawMessage, opts []CallOption) ([]json.RawMessage, error) {
	o, err := typedOptions(opts)
	if err != nil {
		return nil, err
	}
	results, err := sandbox.CallJSON(ctx, t, name, args, o)
	return results, publish(err)
}

// A Target is what a typed client calls: an [Instance], a server's [Handle], or one extension of either.
type Target interface {
	target() (_ sandbox.Target, extension string)
}

type extension struct {
	of   sandbox.Target
	name string
}

func (e extension) target() (sandbox.Target, string) { return e.of, e.name }

// A Func is an export whose types have been checked. Calling it needs no
// reflection, and allocates only for what the results refer to.
type Func[In, Out any] struct{ inner *sandbox.Func[In, Out] }

// Lookup finds an export by a name that [Instance.Call] takes. In and Out are
// structs whose fields, in order, are its parameters and results, leaving out
// any context and error; the fields' names do not matter.
//
// It is what generated clients use.
func Lookup[In, Out any](t Target, name string) (*Func[In, Out], error) {
	target, extension := t.target()
	f, err := sandbox.NewFunc[In, Out](target, extension, name)
	if err != nil {
		return nil, publish(err)
	}
	return &Func[In, Out]{f}, nil
}

// Call runs the export. If that returns an error, so does Call, with the code
// [ErrKernelError]. The results are zero after any error.
func (f *Func[In, Out]) Call(ctx context.Context, args In, opts ...CallOption) (results Out, err error) {
	called := false
	if len(opts) == 0 {
		called, err = f.inner.CallBriefly(ctx, &args, &results)
	}
	if !called {
		var o sandbox.Options
		if o, err = typedOptions(opts); err != nil {
			return results, err
		}
		results, err = f.inner.Call(ctx, args, o)
	}
	if err != nil {
		err = publish(err)
	}
	return results, err
}
