package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet/internal/plain"
)

// A Change is what [Fleet.Push] gives a plugin. A part that is nil stays as it is.
type Change struct {
	Package []byte
	// Settings is a JSON object of at most 64 KiB. Whoever can read the fleet's bucket can read it.
	Settings []byte
	Terms    *cordon.Terms
}

// Push tries a new version of a plugin on some hosts, the canaries, and then gives it to all or rolls it back.
// It returns once the hosts that are alive have followed.
//
// The error is [ErrRolledBack] if the version did not pass, and also [ErrRefused] if a canary would not
// install it. With [ErrIncomplete] it passed and stands. If ctx ends, the trial is rolled back. If this
// process dies or is cut off, the canaries go back by themselves, after twice [Layout.HostTimeout].
//
// To push the version that is stable needs no trial, and stores its package afresh.
func (f *Fleet) Push(ctx context.Context, name string, change Change, t Trial) (Version, error) {
	p := &push{fleet: f, name: name, id: rand.Text(), pkg: change.Package}
	var err error
	if p.Trial, err = t.withDefaults(); err != nil {
		return Version{}, err
	}
	given, err := change.version(ctx, p.id)
	if err := cmp.Or(checkName("plugin", name), err); err != nil {
		return Version{}, err
	}
	if p.before, err = f.census(ctx); err != nil {
		return Version{}, err
	}
	if err := p.claim(ctx, given); err != nil {
		if ctx.Err() != nil {
			_, _ = p.abort(ctx, err) // the claim may have been written
		}
		return Version{}, err
	}
	r, err := p.run(ctx)
	if err != nil {
		r, err = p.abort(ctx, err)
	}
	if r != nil && ctx.Err() == nil {
		if err == nil {
			p.progress("giving %s to every host", p.version.id())
			err = f.await(ctx, r, p.Timeout)
		} else {
			p.awaitCanaries(ctx, r.Serial)
		}
		if err := f.collect(ctx); err != nil {
			p.progress("old packages were not deleted: %v", err)
		}
	}
	return p.version.public(), err
}

// version checks a change, and returns the parts that it gives.
func (c Change) version(ctx context.Context, upload string) (v version, err error) {
	if c.Package == nil && c.Settings == nil && c.Terms == nil {
		return v, errorf(ErrInvalid, "there is nothing to push; give a package, settings or terms")
	}
	if c.Settings != nil {
		text := bytes.Trim(c.Settings, "\uFEFF \t\r\n")
		if len(text) == 0 {
			return v, errorf(ErrInvalid, "the settings are empty; to give the plugin its defaults, write {}")
		}
		if !utf8.Valid(text) {
			return v, errorf(ErrInvalid, "the settings are not UTF-8 text; save them as UTF-8")
		}
		// This is the form that the record will hold, and so the one that the id is made from.
		if v.Settings, err = json.Marshal(json.RawMessage(text)); err != nil || v.Settings[0] != '{' {
			cause := cmp.Or(json.Unmarshal(text, new(any)), errors.New("they are another kind of value"))
			return v, errorf(ErrInvalid, "the settings are not a JSON object: %w", cause)
		}
	}
	if c.Terms != nil {
		if v.Terms, err = json.Marshal(c.Terms); err == nil {
			_, err = v.parseTerms()
		}
		if err != nil {
			return v, errorf(ErrInvalid, "the terms: %w", err)
		}
	}
	if n := max(len(v.Settings), len(v.Terms)); n > maxText {
		return v, errorf(ErrInvalid, "the settings or the terms take %d bytes; keep each within %d, and put data in the store", n, maxText)
	}
	if c.Package != nil {
		v.Hash, v.Size, v.Upload = hashOf(c.Package), len(c.Package), upload
		err = checkPackage(ctx, c.Package)
	}
	return v, err
}

// checkPackage refuses what no host could load. Rules, bindings and keys differ, and are each host's to check.
func checkPackage(ctx context.Context, pkg []byte) error {
	if len(pkg) > maxPackage {
		return &cordon.Error{Code: cordon.ErrPackageSize, Message: fmt.Sprintf("the package has %d bytes", len(pkg)), Remedy: "push a file that cordon build wrote"}
	}
	host, err := cordon.NewHost()
	if err != nil {
		return nil //nolint:nilerr // a machine that cannot run plugins may still push them
	}
	defer host.Close()
	_, err = host.Inspect(ctx, pkg)
	if code := cordon.CodeOf(err); strings.HasPrefix(string(code), "package.") && code != cordon.ErrPackageVersion {
		return err
	}
	return nil
}

// A push is one call of Push.
type push struct {
	Trial
	fleet    *Fleet
	name, id string
	pkg      []byte // nil if the stable version's is kept

	before       *census
	version, old *version
	canaries     []hostID
	lease        time.Duration
	// started is the serial of the record that named the canaries.
	started int64
}

func (p *push) progress(format string, args ...any) {
	if p.Progress != nil {
		p.Progress(plain.Text(fmt.Sprintf(format, args...)))
	}
}

// claim makes the plugin this push's, with a trial that has no canaries yet.
func (p *push) claim(ctx context.Context, given version) error {
	p.lease = min(2*p.before.hostTimeout, maxLease)
	_, err := p.fleet.update(ctx, p.name, func(r *record) (err error) {
		if r.Trial != nil && r.Trial.ID == p.id {
			return errUnchanged
		}
		if r.onTrial() {
			return errorf(ErrBusy, "another push of %s is under way; wait for it, or end it with a rollback", p.name)
		}
		v := given
		if p.old = r.Stable; p.old != nil {
			if p.pkg == nil {
				v.Hash, v.Size, v.Upload = p.old.Hash, p.old.Size, p.old.Upload
			}
			if v.Settings == nil {
				v.Settings = p.old.Settings
			}
			if v.Terms == nil {
				v.Terms = p.old.Terms
			}
		} else if p.pkg == nil {
			return errorf(ErrNotFound, "the fleet has no version of %s; push a package with the settings or terms", p.name)
		}
		p.version, p.canaries = &v, nil
		if !p.Skip && v.id() != p.old.id() {
			p.canaries, err = p.choose(p.before, p.name, p.old.id())
		}
		r.Trial = &trial{ID: p.id, Version: p.version, Lease: p.lease}
		return err
	})
	return err
}

// errLost says that the trial is no longer the push's to end.
var errLost = errors.New("someone else ended its trial")

// hold edits the record, and thereby renews the lease, while the trial is this push's.
func (p *push) hold(ctx context.Context, edit func(*record)) (*record, error) {
	return p.fleet.update(ctx, p.name, func(r *record) error {
		switch {
		case r.Trial == nil || r.Trial.ID != p.id:
			return errLost
		case !r.onTrial():
			return errors.New("this push was cut off from NATS, or held up, for longer than its lease")
		}
		edit(r)
		return nil
	})
}

// run stores the package and tries it, and returns the record in which it is stable.
func (p *push) run(ctx context.Context) (*record, error) {
	held, release := context.WithCancelCause(ctx)
	var renewal sync.WaitGroup
	renewal.Go(func() {
		for sleep(held, p.lease/6) {
			if _, err := p.hold(held, func(*record) {}); err != nil && !errors.Is(err, errAway) {
				release(err)
			}
		}
	})
	verdict, err := p.try(held)
	release(nil)
	renewal.Wait()
	if err != nil {
		return nil, err
	}
	return p.hold(ctx, func(r *record) {
		if r.Stable != nil && r.Stable.id() != p.version.id() {
			r.History = append([]*version{r.Stable}, r.History[:min(len(r.History), maxHistory-1)]...)
		}
		r.Stable, r.Removed, r.Trial, r.Note = p.version, false, nil, p.version.id()+" "+verdict
	})
}

func (p *push) try(ctx context.Context) (verdict string, err error) {
	if p.pkg != nil {
		if err := p.fleet.upload(ctx, p.version, p.pkg); err != nil {
			return "", err
		}
	}
	if p.canaries == nil {
		return "was pushed without a trial", nil
	}
	r, err := p.hold(ctx, func(r *record) { r.Trial.Canaries = p.canaries })
	if err != nil {
		return "", err
	}
	p.started = r.Serial
	p.progress("trying %s on %s, of %s", p.version.id(), namesOf(p.canaries), count(len(p.before.reports), "host"))
	if verdict, err = p.watch(ctx); err == nil {
		p.progress("%s %s", p.version.id(), verdict)
	}
	return verdict, err
}

// abort ends the trial, even if ctx has ended. The error is nil if the version turns out
// to be stable after all, as when only the answer to its promotion was lost.
func (p *push) abort(ctx context.Context, cause error) (*record, error) {
	limit := 2 * patience
	if ctx.Err() != nil {
		limit, cause = requestTimeout, fmt.Errorf("the push was interrupted: %w", context.Cause(ctx))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	id := p.version.id()
	r, err := p.fleet.update(ctx, p.name, func(r *record) error {
		if r.Trial == nil || r.Trial.ID != p.id {
			return errUnchanged
		}
		r.Trial, r.Note = nil, plain.Line(fmt.Sprintf("%s was rolled back: %v", id, cause), maxReason)
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the push of %s %s could not be ended (%v); unless it had passed, its canaries go back within %v, so check the status: %w", p.name, id, err, p.lease, cause) //nolint:errorlint // the cause is what callers test for
	case r.Stable != nil && r.Stable.id() == id && r.Stable.Upload == p.version.Upload:
		return r, nil
	}
	return r, errorf(ErrRolledBack, "%s %s was rolled back: %w", p.name, id, cause)
}

// awaitCanaries gives those that are alive some time to act on the record that ended the trial.
func (p *push) awaitCanaries(ctx context.Context, serial int64) {
	ctx, cancel := context.WithTimeout(ctx, p.lease)
	defer cancel()
	err := p.fleet.poll(ctx, func(c *census) (bool, error) {
		for _, id := range p.canaries {
			if r := c.find(id); r != nil && (r.Plugins[p.name].Serial < serial || r.Plugins[p.name].Trial == p.id) {
				return false, nil
			}
		}
		return true, nil
	})
	if err != nil {
		p.progress("not every canary is known to have gone back yet; check the status")
	}
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// some joins the first few of a list.
func some(list []string, separator string) string {
	const most = 5
	if len(list) > most {
		list = append(list[:most:most], fmt.Sprintf("and %d more", len(list)-most))
	}
	return strings.Join(list, separator)
}

func namesOf(hosts []hostID) string {
	var names []string
	for _, h := range hosts {
		names = append(names, h.Name)
	}
	return some(names, ", ")
}
