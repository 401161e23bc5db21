package files

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/internal/report"
)

// Costs in fuel. Those of a change allow for syncing.
const (
	readCost   = 5_000
	changeCost = 100_000
	entryCost  = 2_000 // for each entry that is listed, moved or removed
)

// Bindings returns the bindings through which plugins reach the mounts.
func (ms *Mounts) Bindings() []cordon.Binding {
	reads := func(name string, fn any) cordon.Binding {
		return cordon.Binding{
			ID: "cordon.files." + name, Capability: ReadCapability, Effects: cordon.FileRead | cordon.Allocates,
			Cost: cordon.Cost{Fixed: readCost, PerByteOut: 1}, Audit: cordon.AuditResources,
			Validate: func(g Grant) error { return ms.validate(g, false) }, Func: fn,
		}
	}
	writes := func(name string, fn any) cordon.Binding {
		return cordon.Binding{
			ID: "cordon.files." + name, Capability: WriteCapability, Effects: cordon.FileWrite | cordon.Allocates,
			Cost: cordon.Cost{Fixed: changeCost, PerByteIn: 1}, Audit: cordon.AuditResources,
			Validate: func(g Grant) error { return ms.validate(g, true) }, Func: fn,
		}
	}
	return []cordon.Binding{
		reads("stat", ms.stat), reads("list", ms.list), reads("read", ms.read),
		writes("write", ms.write), writes("mkdir", ms.mkdir), writes("rename", ms.rename), writes("remove", ms.remove),
	}
}

func (ms *Mounts) stat(ctx context.Context, mount, name string) (i info, f report.Failure) {
	f = ms.perform(ctx, mount, name, func(op *operation) (err error) {
		i, err = op.stat(name)
		return err
	})
	return i, f
}

func (ms *Mounts) list(ctx context.Context, mount, name string) (entries []info, f report.Failure) {
	f = ms.perform(ctx, mount, name, func(op *operation) (err error) {
		entries, err = op.list(name)
		return err
	})
	return entries, f
}

func (ms *Mounts) read(ctx context.Context, mount, name string, offset, n int64) (data []byte, i info, f report.Failure) {
	f = ms.perform(ctx, mount, name, func(op *operation) (err error) {
		data, i, err = op.read(name, offset, n)
		op.fields = map[string]string{"bytes": strconv.Itoa(len(data))}
		return err
	})
	return data, i, f
}

func (ms *Mounts) write(ctx context.Context, mount, name string, data []byte) report.Failure {
	return ms.perform(ctx, mount, name, func(op *operation) error {
		op.fields = map[string]string{"bytes": strconv.Itoa(len(data))}
		return op.exclusively(func() error { return op.write(name, data) })
	})
}

func (ms *Mounts) mkdir(ctx context.Context, mount, name string, all bool) report.Failure {
	return ms.perform(ctx, mount, name, func(op *operation) error {
		return op.exclusively(func() error { return op.mkdir(name, all) })
	})
}

func (ms *Mounts) rename(ctx context.Context, mount, from, to string) report.Failure {
	return ms.perform(ctx, mount, from, func(op *operation) error {
		op.fields = map[string]string{"to": resource(mount, to)}
		if err := checkName(to); err != nil {
			return err
		}
		return op.exclusively(func() error { return op.rename(from, to) })
	})
}

func (ms *Mounts) remove(ctx context.Context, mount, name string, all bool) report.Failure {
	return ms.perform(ctx, mount, name, func(op *operation) error {
		return op.exclusively(func() error { return op.remove(name, all) })
	})
}

// An operation is one call of a binding, on a volume that its grant names.
type operation struct {
	*volume
	store    store
	writable writableStore // nil if it is read-only

	ctx    context.Context
	call   *cordon.HostCall
	grant  Grant
	spent  *spending
	fields map[string]string // for the audit log
}

// A spending is what one run has used. Its calls of these bindings never overlap.
type spending struct {
	read, written int64
	counted       []*volume
}

func resource(mount, name string) string {
	return "file:" + mount[:min(len(mount), maxElement)] + "/" + name[:min(len(name), maxName)]
}

// perform checks the mount and the name, does the work and audits it.
func (ms *Mounts) perform(ctx context.Context, mount, name string, work func(*operation) error) report.Failure {
	start := time.Now()
	op := &operation{ctx: ctx, call: cordon.HostCallFrom(ctx)}
	if op.call != nil {
		// A plugin must be able to save after its caller has left, and within the same limits.
		op.ctx = op.call.RunContext()
	}
	err := ms.prepare(op, mount, name)
	if err == nil {
		defer op.store.close()
		err = work(op)
	}
	return report.Done(op.call, cordon.AuditEvent{Resource: resource(mount, name), Fields: op.fields, Start: start}, public(err))
}

func (ms *Mounts) prepare(op *operation, mount, name string) (err error) {
	g, _ := op.call.Params().(Grant)
	if !slices.Contains(g.Mounts, mount) {
		return report.Errorf(codeDenied, "denied: the grant does not name the mount %.64q", mount)
	}
	if err := checkName(name); err != nil {
		return err
	}
	run := op.call.RunID()
	spent, known := ms.runs.LoadOrStore(run, new(spending))
	if !known {
		context.AfterFunc(op.ctx, func() { ms.runs.Delete(run) }) // the context ends with the run
	}
	op.grant, op.spent = g.withDefaults(), spent.(*spending)
	m := ms.mounts[mount]
	var p part
	if m.private {
		if p, err = partOf(op.call.Plugin(), g); err != nil {
			return err
		}
	}
	op.volume, op.store, err = m.enter(p)
	op.writable, _ = op.store.(writableStore)
	return err
}
