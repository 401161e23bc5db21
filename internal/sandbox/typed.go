package sandbox

import (
	"context"
	"sync/atomic"
	"unsafe"

	"reflect"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
)

// A Key is an export's name, and the structs that stand for its parameters and its results.
type Key struct {
	Extension, Name string
	In, Out         reflect.Type
}

// An Entry is an export that has been linked to a client's types.
type Entry struct {
	pluginID uint64
	export   int
	plan     *marshal.Plan
}

// Lookup finds an export, and checks its types.
func (p *Plugin) Lookup(key Key) (Entry, error) {
	export, err := p.code.FindExport(key.Extension, key.Name)
	if err != nil {
		return Entry{}, err
	}
	return p.entry(export, key.In, key.Out)
}

func (p *Plugin) entry(export int, in, out reflect.Type) (Entry, error) {
	plan, err := p.code.Plan(export, in, out)
	return Entry{p.id, export, plan}, err
}

// CheckType refuses a type that cannot cross. The error begins with name.
func CheckType(t reflect.Type, name string) error { return marshal.Check(t, name) }

// A Func is a typed client of one export.
type Func[In, Out any] struct {
	target Target
	key    Key
	name   Name
	// entry is that of the plugin which the target had last.
	entry atomic.Pointer[Entry]
	// values serves the calls of a target that is an instance. Its turn guards them.
	values typedExchange[In, Out]
	brief  *brief // or nil
}

// NewFunc links a client to an export, within one extension unless that is empty.
func NewFunc[In, Out any](t Target, extension, name string) (*Func[In, Out], error) {
	f := &Func[In, Out]{target: t, key: Key{extension, name, reflect.TypeFor[In](), reflect.TypeFor[Out]()}}
	f.name.Export = (&ir.Export{Extension: extension, Name: name}).FullName()
	entry, err := t.Link(f.key, nil)
	if err != nil {
		return nil, err
	}
	f.entry.Store(&entry)
	if in, ok := t.(*Instance); ok {
		f.values.link(in.plugin, &entry)
		f.brief = in.newBrief(&entry, &f.values.plannedExchange)
	}
	return f, nil
}

// CallBriefly is [Func.Call] with no options, if it reports true. Otherwise it has done nothing.
func (f *Func[In, Out]) CallBriefly(ctx context.Context, args *In, results *Out) (called bool, err error) {
	b := f.brief
	if b == nil {
		return false, nil
	}
	c := b.begin(ctx)
	if c == nil {
		return false, nil
	}
	defer c.release()
	if err = b.run(c, unsafe.Pointer(args), unsafe.Pointer(results)); err == engine.ErrNotBrief { //nolint:errorlint // it is never wrapped
		return false, nil
	}
	if b.Results == nil {
		*results, f.values.results = f.values.results, *new(Out)
	}
	if err != nil {
		*results = *new(Out)
	}
	return true, err
}

// Call runs the export. The results are zero after any error.
func (f *Func[In, Out]) Call(ctx context.Context, args In, opts Options) (results Out, err error) {
	c, err := f.target.Begin(ctx, f.name, opts)
	if err != nil {
		return results, err
	}
	defer c.End()
	entry := f.entry.Load()
	if entry.pluginID != c.plugin.id {
		if entry, err = f.relink(c.plugin); err != nil {
			return results, c.Refuse(err)
		}
	}
	if c.lease != nil || c.detaches || c.seated {
		return Invoke[In, Out](c, *entry, args)
	}
	x := &f.values
	results, err = x.run(c, entry, args)
	x.args, x.results = *new(In), *new(Out)
	return results, err
}

func (f *Func[In, Out]) relink(p *Plugin) (*Entry, error) {
	entry, err := f.target.Link(f.key, p)
	if err != nil {
		return nil, err
	}
	f.entry.Store(&entry)
	return &entry, nil
}

// Invoke runs an entry of the call's plugin that was linked to In and Out, or to structs that are laid out alike.
func Invoke[In, Out any](c *Call, entry Entry, args In) (Out, error) {
	return new(typedExchange[In, Out]).run(c, &entry, args)
}

// A typedExchange holds the values of one call at a time.
type typedExchange[In, Out any] struct {
	plannedExchange
	args    In
	results Out
}

func (x *typedExchange[In, Out]) link(p *Plugin, entry *Entry) {
	x.plannedExchange = plannedExchange{plugin: p, plan: entry.plan, args: unsafe.Pointer(&x.args), results: unsafe.Pointer(&x.results)}
}

func (x *typedExchange[In, Out]) run(c *Call, entry *Entry, args In) (results Out, err error) {
	x.args = args
	if x.plan == nil {
		x.link(c.plugin, entry)
	}
	if err = c.run(entry.export, &x.plannedExchange); err == nil {
		results = x.results
	}
	return results, err
}
