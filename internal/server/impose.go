package server

import (
	"errors"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

// What a source's terms take away, or require, must hold even when the change as a whole cannot be made.

// impose gives new terms to the package that is installed.
func (f *follower) impose(o order) error {
	s := f.server
	t, err := s.find(o.Name)
	if err != nil {
		return err
	}
	old, next := t.latest().config.Policy, o.terms.policy
	if old.Hash() == next.Hash() {
		return s.Rearrange(f.ctx, o.Name, o.unchanged, o.terms.apply)
	}
	_, err = s.install(f.ctx, o.Name, o.Package, []Option{o.unchanged, o.terms.apply})
	if err == nil || f.stopping() || next.Allows(old) || diag.CodeOf(err) == diag.ServerUnknown || errors.Is(err, errOverruled) {
		return err
	}
	// Otherwise a plugin would keep what its operator has taken away, just by failing without it.
	_, _ = s.withdraw(f.ctx, o.Name, &o.terms)
	f.dismissed = true
	return diag.Recode(err, diag.CodeOf(err), "plugin "+o.Name+" cannot run under its new policy, and is uninstalled: ")
}

// A rejection holds the digests of the package and the terms of a name's latest change, which failed.
type rejection struct{ hash, terms string }

// errTermsOnly ends an order once its terms hold, as a source's own error does.
var errTermsOnly = errors.New("the rest of the change is rejected")

// imposeAlone gives the installed package those terms that have changed beside a package which stays rejected.
// Otherwise an author could keep what the operator takes away, just by supplying a broken package.
func (f *follower) imposeAlone(o order) {
	s, now := f.server, rejection{sandbox.Hash(o.Package), o.digest}
	before, again := f.rejected[o.Name]
	f.rejected[o.Name] = now
	status, _ := s.statusOf(o.Name)
	had := s.followed.lookup(o.Name)
	if !again || before.hash != now.hash || before.terms == now.terms {
		return
	}
	if had.follower != f || had.pkg == nil || had.hash != status.Hash || had.hash == now.hash {
		return
	}
	o.Package, o.Err = had.pkg, errTermsOnly
	if err := f.apply(o); !errors.Is(err, errTermsOnly) && !f.stopping() {
		f.narrow(o)
		s.notify(Notice{Kind: Rejected, Status: status, Err: err})
	}
}

// narrow takes from a plugin what its new terms do, after they have failed as a whole. That may leave it or its users
// without a provider. Otherwise it would keep a scope just by depending on another plugin, or being depended on.
func (f *follower) narrow(o order) {
	s := f.server
	status, installed := s.statusOf(o.Name)
	had := s.followed.lookup(o.Name)
	if !installed || !o.sound || had.terms == o.digest || status.Hash != sandbox.Hash(o.Package) {
		return
	}
	if _, less := status.Placement.narrowed(&o.terms.Placement); !less {
		return
	}
	err := s.rearrange(f.ctx, o.Name, func(*member) error { return nil }, func(c *Config) error {
		c.Placement, _ = c.narrowed(&o.terms.Placement)
		return nil
	})
	if err == nil {
		s.followed.record(o.Name, claim{f, status.Hash, had.settings, partialTerms, slices.Clone(o.Package)})
	}
}

// partialTerms stands for the digest of terms that have taken effect in part. It equals no other.
const partialTerms = "partial"

// noteAbsence keeps chains from going on without a plugin that they require, after a change to it has failed.
func (f *follower) noteAbsence(o order) (absent bool) {
	s := f.server
	s.mu.Lock()
	absent = s.installed[o.Name] == nil && o.terms.Required && !o.Removed
	if absent {
		s.absent[o.Name] = &o.terms
	} else if o.digest != "" {
		delete(s.absent, o.Name)
	}
	s.mu.Unlock()
	if absent {
		s.followed.record(o.Name, claim{follower: f})
	}
	return absent
}
