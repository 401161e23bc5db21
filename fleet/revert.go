package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// followTimeout bounds the wait for hosts to follow a rollback or a removal.
const followTimeout = time.Minute

// Rollback ends a plugin's trial, if it has one. Otherwise every host goes back at once to the version
// before, with its settings and terms; the last three are kept. It returns the version that is then
// wanted, which is zero if that is none, and waits up to a minute for the hosts: see [ErrIncomplete].
func (f *Fleet) Rollback(ctx context.Context, name string) (Version, error) {
	if err := checkName("plugin", name); err != nil {
		return Version{}, err
	}
	var meant string
	r, err := f.update(ctx, name, func(r *record) error {
		// Two rollbacks at once must not go back by two.
		what := r.Stable.id()
		if r.Trial != nil {
			what = r.Trial.ID
		}
		if meant = cmp.Or(meant, what); what != meant {
			return errorf(ErrBusy, "%s was changed meanwhile; check the status, and roll back again if need be", name)
		}
		switch {
		case r.Trial != nil:
			r.Trial, r.Note = nil, r.Trial.Version.id()+" was rolled back during its trial"
		case r.Stable == nil:
			return errorf(ErrNotFound, "the fleet has no version of %s; the status lists its plugins", name)
		case len(r.History) == 0:
			return errorf(ErrNotFound, "%s has no earlier version; push one, or remove the plugin", name)
		default:
			r.Stable, r.History, r.Note = r.History[0], r.History[1:], r.Stable.id()+" was rolled back"
		}
		return nil
	})
	if err != nil {
		return Version{}, err
	}
	return r.Stable.public(), f.finish(ctx, r)
}

// Remove uninstalls a plugin from every host, ends its trial, and deletes its versions for good.
// What it keeps in a store stays. Remove waits up to a minute for the hosts: see [ErrIncomplete].
func (f *Fleet) Remove(ctx context.Context, name string) error {
	if err := checkName("plugin", name); err != nil {
		return err
	}
	r, revision, err := f.read(ctx, name)
	if err != nil {
		return err
	}
	// Hosts may still run a plugin whose record was lost.
	if r.Serial == 0 && revision == 0 {
		c, err := f.census(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(c.reports, func(host *report) bool { return host.Plugins[name].Version != "" }) {
			return errorf(ErrNotFound, "the fleet has no plugin %s; the status lists those that it has", name)
		}
	}
	r, err = f.update(ctx, name, func(r *record) error {
		*r = record{Name: name, Serial: r.Serial, Removed: true, Note: "removed"}
		return nil
	})
	if err != nil {
		return err
	}
	return f.finish(ctx, r)
}

func (f *Fleet) finish(ctx context.Context, r *record) error {
	err := f.await(ctx, r, followTimeout)
	_ = f.collect(ctx) // the next push tries again, and says what stops it
	return err
}
