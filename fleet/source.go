package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cordon/cordon"
)

// A source is the fleet as one host's [cordon.Source].
//
// It acts only on a whole record that is later than the last. So a key or a bucket that
// is missing, damaged or out of date changes nothing that runs.
type source struct {
	member *Member
	apply  func(cordon.SourceChange)
	wants  map[string]*want
	shelf  shelf

	// The records up to cursor have been read, in the bucket that was created at that time.
	cursor  uint64
	created time.Time
}

// A want is the latest record of a plugin, and what stands in its way.
type want struct {
	record *record // nil if none could be read
	flaw   error   // of what the bucket has in its place
	// failed stands for the version that could not be made into an offer. It is not tried again before retry.
	failed string
	reason error
	retry  time.Time
	wait   time.Duration
	// spare has the package of a record that was made up from one.
	spare *offer
	// told says that the server may be holding the plugin's place.
	told bool
}

// terms returns those of the stable version, or nil. With them, a required plugin that is missing still stops its chains.
func (w *want) terms() (terms *cordon.Terms) {
	if w.record != nil && w.record.Stable != nil {
		terms, _ = w.record.Stable.parseTerms()
	}
	return terms
}

// Watch implements [cordon.Source]. It returns only when ctx ends.
func (s *source) Watch(ctx context.Context, apply func(cordon.SourceChange)) error {
	m := s.member
	s.apply, s.wants = apply, map[string]*want{}
	wake := newBell()
	sub, err := m.fleet.nc.Subscribe(m.fleet.changedSubjects(), func(*nats.Msg) { wake.ring() })
	if err != nil {
		return fmt.Errorf("subscribing to the fleet's changes: %w", err)
	}
	defer sub.Unsubscribe() //nolint:errcheck // it fails only if the connection is closed
	m.following.reach()
	s.shelf = shelf{m.config.spareDir, m.fleet.name, map[string]string{}}
	for restored := false; ; {
		err := s.read(ctx)
		m.note(ctx, "following", err)
		if !restored && !m.synced.reached() && err != nil {
			s.restore()
			restored = true
		}
		wait, complete := m.pulse(), err == nil
		for _, name := range slices.Sorted(maps.Keys(s.wants)) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			w := s.wants[name]
			complete = s.reconcile(ctx, name, w, err) && complete
			if w.record != nil && w.record.onTrial() {
				wait = min(wait, time.Until(w.record.lapses))
			}
		}
		if !complete {
			wait = min(wait, m.pause())
		} else if !m.synced.reached() {
			m.synced.reach()
			m.changed.ring()
		}
		if !wake.wait(ctx, wait) {
			return ctx.Err()
		}
	}
}

// restore wants the spare of each plugin that has no record yet. Any record is later than the one that it makes up.
func (s *source) restore() {
	spares, err := s.shelf.load()
	if err != nil {
		s.member.config.log.Warn("fleet: not every spare can be used", "error", reasonOf(err))
	}
	for _, v := range spares {
		if s.wants[v.Name] == nil {
			s.wants[v.Name] = &want{record: &record{Name: v.Name, Stable: v.Version}, spare: &offer{version: v.Version, pkg: v.Package}}
		}
	}
}

// read takes in the records that were written since it last succeeded, or all of them if it has failed since.
func (s *source) read(ctx context.Context) error {
	f := s.member.fleet
	v, err := f.open(ctx, f.try, pluginsPart)
	if err == nil {
		last := v.info.State.LastSeq
		if !v.info.Created.Equal(s.created) || last < s.cursor {
			s.created, s.cursor = v.info.Created, 0
		}
		if last > s.cursor {
			s.cursor, err = f.scanRecords(ctx, v, s.cursor, s.take)
		}
	}
	if err != nil {
		s.cursor = 0
	}
	return err
}

func (s *source) take(name string, r *record, flaw error) {
	w := s.wants[name]
	if w == nil {
		w = new(want)
		s.wants[name] = w
	}
	switch {
	case flaw != nil:
	case w.record == nil || r.Serial > w.record.Serial:
		w.record, w.spare = r, nil
	case r.Serial < w.record.Serial:
		flaw = fmt.Errorf("the record of %s is older than one that this host has seen, as after a restore; push the version that you want", name)
	}
	w.flaw = flaw
}

// target returns the version that a host should run now, and the trial that this is part of.
func (r *record) target(host hostID) (v *version, trial string) {
	if r.onTrial() && slices.Contains(r.Trial.Canaries, host) {
		return r.Trial.Version, r.Trial.ID
	}
	return r.Stable, ""
}

// reconcile brings one plugin to what is wanted, as far as it can. It is false if that waits for NATS.
func (s *source) reconcile(ctx context.Context, name string, w *want, away error) bool {
	if w.record == nil {
		s.refuse(name, w, w.flaw, nil)
		return true
	}
	v, trial := w.record.target(s.member.id)
	removed := v == nil && w.record.Removed
	p := s.member.plugins.get(name)
	if p.handed != nil && p.handed.trial != "" && p.handed.trial != trial && !removed {
		p = s.endTrial(name, p, w)
	}
	var refusal, delay error
	switch {
	case removed && (p.handed != nil || p.running != nil || w.told):
		s.hand(name, nil, nil)
		w.told = false
	case v == nil:
	case p.handed == nil || p.handed.id != v.id() || p.handed.trial != trial:
		attempt := v.Upload + v.id() + trial
		if w.failed != attempt {
			w.wait = 0
		} else if time.Now().Before(w.retry) {
			refusal = w.reason
			break
		}
		o, err := s.prepare(ctx, v, trial, away, p.handed, p.proven, w.spare)
		switch {
		case ctx.Err() != nil:
			return false
		case err == nil:
			s.hand(name, o, nil)
			w.failed = ""
		case away != nil && errors.Is(err, away), errors.Is(err, errAway):
			delay = err
		default:
			refusal, w.wait = err, min(max(2*w.wait, time.Second), 5*time.Minute)
			w.failed, w.reason, w.retry = attempt, err, time.Now().Add(w.wait)
		}
	case p.again && w.flaw == nil:
		s.hand(name, p.handed, nil)
	}
	if w.flaw != nil {
		refusal = w.flaw
	}
	// A host that has yet to install what is wanted keeps the spare that it has.
	if proven := s.member.plugins.get(name).proven; w.spare == nil && (proven != nil || removed || delay == nil && refusal == nil) {
		s.member.note(ctx, "keeping a spare of "+name, s.shelf.keep(name, proven))
	}
	s.refuse(name, w, refusal, delay)
	return delay == nil
}

// endTrial keeps the version that was on trial, or else goes back to what the host ran before it.
// That may not be the stable version, if the host refused that, or the bucket was lost.
func (s *source) endTrial(name string, p plugin, w *want) plugin {
	if w.record.Stable.id() != p.handed.id {
		terms := w.terms()
		w.told = w.told || terms != nil
		s.hand(name, p.proven, terms)
		return s.member.plugins.get(name)
	}
	stable := *p.handed
	stable.trial = ""
	return s.member.plugins.edit(name, func(p *plugin) {
		if p.running == p.handed {
			p.running, p.proven = &stable, &stable
		}
		p.handed = &stable
	})
}

// prepare fetches and checks what the server needs to run a version.
func (s *source) prepare(ctx context.Context, v *version, trial string, away error, atHand ...*offer) (o *offer, err error) {
	o = &offer{version: v, id: v.id(), trial: trial}
	if o.terms, err = v.parseTerms(); err != nil {
		return nil, err
	}
	for _, known := range atHand {
		if known != nil && known.Hash == v.Hash {
			o.pkg = known.pkg
			return o, nil
		}
	}
	if away != nil {
		return nil, away
	}
	o.pkg, err = s.member.fleet.download(ctx, v)
	return o, err
}

// hand has the server run an offer, or remove the plugin if that is nil, and records what came of it.
// A removal keeps the plugin's place if the terms of what is missing require it.
func (s *source) hand(name string, o *offer, missing *cordon.Terms) {
	plugins, change := s.member.plugins, cordon.SourceChange{Name: name, Removed: true, Terms: missing}
	if o != nil {
		s.member.meter.open(name)
		fresh := *o // so that the offer is not taken to be running already
		o = &fresh
		change = cordon.SourceChange{Name: name, Package: o.pkg, Settings: o.Settings, Terms: o.terms}
		// Settings that fail only at the start would otherwise pass, and leave the next new host without the plugin.
		if running := plugins.get(name).running; o.trial != "" || running != nil && running.trial != "" {
			manifest, _ := s.member.server.Plugin(name).Manifest()
			change.Restart = slices.ContainsFunc(manifest.Exports, func(e cordon.Export) bool { return e.Role == cordon.RoleStart })
		}
	}
	turn := plugins.edit(name, func(p *plugin) {
		p.handed, p.turn, p.applying, p.again = o, p.turn+1, true, false
		p.rejection, p.refusal, p.delay = nil, nil, nil
	}).turn
	change.Outcome = func(rejection error) {
		status, installed := s.member.server.Plugin(name).Status()
		plugins.edit(name, func(p *plugin) {
			if p.turn == turn {
				p.settle(rejection, status, installed)
			}
		})
	}
	s.apply(change)
	plugins.edit(name, func(p *plugin) { p.applying = false })
}

// refuse records the host's own reasons, or that it has none, and tells the server's observers of a new refusal.
func (s *source) refuse(name string, w *want, refusal, delay error) {
	var before plugin
	s.member.plugins.edit(name, func(p *plugin) {
		before, p.refusal, p.delay = *p, refusal, delay
		if w.record != nil && p.serial != w.record.Serial {
			// Nobody waits to hear that a trial's lease was renewed.
			if p.serial, p.answered = w.record.Serial, time.Now(); w.record.Trial == nil || p.summary().refusal != "" {
				s.member.changed.ring()
			}
		}
	})
	if refusal != nil && (before.refusal == nil || before.refusal.Error() != refusal.Error()) {
		w.told = true
		s.apply(cordon.SourceChange{Name: name, Err: refusal, Terms: w.terms()})
		// That made the server give up on what it had been handed.
		s.member.plugins.edit(name, func(p *plugin) { p.again = p.handed != p.running })
	}
}
