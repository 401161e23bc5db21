package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/internal/report"
	"github.com/cordon/cordon/internal/kv"
)

// Costs in fuel.
const (
	readCost   = 2_000
	commitCost = 50_000 // which allows for syncing
	writeCost  = 2_000
	recordCost = 100 // for each record that the host looks at, and one for each 16 of its bytes
	// quoteCost is for each byte of a key that an event quotes, and so must search for secrets.
	quoteCost = 300
)

// patience bounds the wait for a write that holds up no run.
const patience = time.Minute

// maxQuoted bounds the bytes of a key in an event of a listing or a write.
const maxQuoted = 256

// Bindings returns the bindings through which plugins reach their data.
func (s *Store) Bindings() []cordon.Binding {
	reads := func(name string, level cordon.AuditLevel, resource string, fn any) cordon.Binding {
		return cordon.Binding{
			ID: "cordon.store." + name, Capability: ReadCapability, Effects: cordon.HostStateRead | cordon.Allocates,
			Cost: cordon.Cost{Fixed: readCost, PerByteIn: 1, PerByteOut: 1}, Audit: level, Resource: resource,
			Validate: Grant.validate, Func: fn,
		}
	}
	writes := func(name string, async bool, fn any) cordon.Binding {
		return cordon.Binding{
			ID: "cordon.store." + name, Capability: WriteCapability, Effects: cordon.HostStateWrite | cordon.Allocates,
			Cost: cordon.Cost{Fixed: commitCost, PerByteIn: 1}, Audit: cordon.AuditResources, Async: async,
			Validate: Grant.validate, Func: fn,
		}
	}
	return []cordon.Binding{
		reads("get", cordon.AuditResources, "store:{0}", cordon.Direct(s.get)),
		reads("read", cordon.AuditResources, "", s.read),
		reads("check", cordon.AuditSummary, "store", s.check),
		writes("commit", false, s.commit),
		writes("submit", true, s.submit),
	}
}

// A runContext is that of a call's run, which outlasts a caller who hangs up. Most back ends never look at it, so it is made late.
type runContext struct{ call *cordon.HostCall }

func (c runContext) Deadline() (time.Time, bool) { return c.call.RunContext().Deadline() }
func (c runContext) Done() <-chan struct{}       { return c.call.RunContext().Done() }
func (c runContext) Err() error                  { return c.call.RunContext().Err() }
func (c runContext) Value(key any) any           { return c.call.RunContext().Value(key) }

// A caller is the plugin behind a call of a binding.
type caller struct {
	call   *cordon.HostCall
	name   string
	limits kv.Limits
}

func callerOf(ctx context.Context) (c caller, f *kv.Failure) {
	c.call = cordon.HostCallFrom(ctx)
	g, _ := c.call.Params().(Grant)
	p := c.call.Plugin()
	if p == nil || !p.Named() || len(p.Name()) > maxName {
		return c, &kv.Failure{Code: kv.Denied, Message: "the host gave the plugin no name for its data to go by; have it use a server, or WithName"}
	}
	c.name, c.limits = p.Name(), g.limits()
	return c, nil
}

// asError keeps a nil failure from becoming an error.
func asError(f *kv.Failure) error {
	if f == nil {
		return nil
	}
	return f
}

// charge makes the plugin pay for what the host has looked at. If it cannot, its run ends.
// A back end may run the work again, which is not the plugin's doing, so what it has paid counts.
func (c caller) charge(space *kv.Space, paid *int64) error {
	more := max(space.Visited*recordCost+space.Bytes/16-*paid, 0)
	*paid += more
	return c.call.ChargeFuel(more)
}

func resource(key string, alarm bool) string {
	if key = key[:min(len(key), maxQuoted)]; alarm {
		return "alarm:" + key
	}
	return "store:" + key
}

// done audits an operation, and returns what the plugin may know of its error.
func (c caller) done(e cordon.AuditEvent, err error) kv.Failure {
	if err != nil {
		public := &cordon.PublicError{Code: kv.Failed, Message: "the host's store failed", Cause: err}
		if f, ok := errors.AsType[*kv.Failure](err); ok {
			public = &cordon.PublicError{Code: f.Code, Message: f.Message}
		}
		for _, known := range []error{ErrClosed, ErrDamaged, ErrFull} {
			if errors.Is(err, known) {
				public.Message = known.Error() + "; tell the host's operator"
			}
		}
		err = public
	}
	return kv.Failure(report.Done(c.call, e, err))
}

type query struct {
	ctx context.Context
	key string
}

type answer struct {
	value   []byte
	found   bool
	failure kv.Failure
}

func (s *Store) get(q query) answer {
	c, f := callerOf(q.ctx)
	if f == nil {
		f = c.limits.CheckKey(q.key)
	}
	var a struct {
		answer
		paid int64
	}
	err := asError(f)
	if err == nil {
		err = s.view(runContext{c.call}, c.name, func(space *kv.Space) error {
			a.value, a.found = space.Get(q.key)
			if !a.found && space.Visited > 0 {
				return c.charge(space, &a.paid) // it has expired, so there are no results to pay for
			}
			return nil
		})
	}
	if err != nil {
		return answer{failure: c.done(cordon.AuditEvent{Resource: resource(q.key, false), Start: time.Now()}, err)}
	}
	return a.answer
}

func (s *Store) read(ctx context.Context, r kv.Range, most int) (page kv.Page, _ kv.Failure) {
	e := cordon.AuditEvent{Resource: resource(r.From, r.Alarms), Start: time.Now()}
	c, f := callerOf(ctx)
	if f == nil {
		f = c.limits.CheckRange(r)
	}
	err := asError(f)
	if err == nil {
		err = c.call.ChargeFuel(quoteCost * int64(len(e.Resource)))
	}
	if err == nil {
		var paid int64
		err = s.view(runContext{c.call}, c.name, func(space *kv.Space) error {
			page = space.Read(r, most)
			return c.charge(space, &paid)
		})
	}
	if err != nil {
		page = kv.Page{}
	}
	if !r.IsPoint() {
		e.Fields = map[string]string{"listed": strconv.Itoa(len(page.Items))}
	}
	return page, c.done(e, err)
}

func (s *Store) check(ctx context.Context, since uint64, reads []kv.Read) kv.Failure {
	start := time.Now()
	c, f := callerOf(ctx)
	if f == nil {
		f = c.limits.Check(kv.Transaction{Reads: reads})
	}
	err := asError(f)
	if err == nil {
		var paid int64
		err = s.view(runContext{c.call}, c.name, func(space *kv.Space) error {
			f := space.Check(since, reads)
			return errors.Join(c.charge(space, &paid), asError(f))
		})
	}
	if err == nil {
		return kv.Failure{}
	}
	return c.done(cordon.AuditEvent{Resource: "store", Start: start}, err)
}

func (s *Store) commit(ctx context.Context, t kv.Transaction) (int64, kv.Failure) {
	return s.apply(ctx, runContext{cordon.HostCallFrom(ctx)}, t)
}

// submit is commit as an async binding. The goroutine that waits for it may outlive its call.
func (s *Store) submit(ctx context.Context, t kv.Transaction) (int64, kv.Failure) {
	limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return s.apply(ctx, limit, t)
}

// apply commits a transaction, and waits no longer than limit lasts.
func (s *Store) apply(ctx, limit context.Context, t kv.Transaction) (sum int64, _ kv.Failure) {
	start := time.Now()
	c, f := callerOf(ctx)
	if f == nil {
		f = c.limits.Check(t)
	}
	err := asError(f)
	if err == nil {
		var fuel int64
		for _, w := range t.Writes {
			fuel += writeCost + quoteCost*int64(min(len(w.Key), maxQuoted))
		}
		err = c.call.ChargeFuel(fuel)
	}
	if err == nil {
		var paid int64
		err = s.update(limit, c.name, func(space *kv.Space) error {
			sum, f = space.Commit(t, c.limits)
			return errors.Join(c.charge(space, &paid), asError(f))
		})
	}
	// Even after an error, since a write that was not waited for may yet be made.
	if f == nil && slices.ContainsFunc(t.Writes, func(w kv.Write) bool { return w.Op.OnAlarm() }) {
		s.alarmsChanged(c.name)
	}
	if err != nil || len(t.Writes) == 0 {
		e := cordon.AuditEvent{Resource: "store", Start: start, Fields: map[string]string{"writes": strconv.Itoa(len(t.Writes))}}
		if len(t.Writes) > 0 {
			e.Resource = resource(t.Writes[0].Key, t.Writes[0].Op.OnAlarm())
		}
		return 0, c.done(e, err)
	}
	for _, w := range t.Writes {
		fields := map[string]string{"op": opNames[w.Op], "bytes": strconv.Itoa(len(w.Value))}
		c.done(cordon.AuditEvent{Resource: resource(w.Key, w.Op.OnAlarm()), Start: start, Fields: fields}, nil)
	}
	return sum, kv.Failure{}
}

var opNames = map[kv.Op]string{
	kv.OpPut: "put", kv.OpAmend: "put", kv.OpAdd: "add", kv.OpDelete: "delete",
	kv.OpAlarm: "set", kv.OpAlarmAt: "set", kv.OpCancel: "cancel",
}
