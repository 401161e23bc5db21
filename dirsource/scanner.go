package dirsource

import (
	"context"
	"crypto/sha256"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon"
)

const (
	// period is the longest time between two scans.
	period = time.Second
	// quiet is how long a plugin's files must stay as they are, so that a copy, or
	// an editor's delete and rename, is one change.
	quiet = 100 * time.Millisecond
	// grace is how long the rest of a deployment may take to follow: the settings or the
	// terms after a package, or a new directory after the old one.
	grace = 2 * time.Second
	// patience is the longest that a change waits, however busy the directory is.
	patience = 30 * time.Second
	// rereadAfter is how long a stamp is believed. A rewrite can keep a file's size and time.
	rereadAfter = time.Minute
)

// A scanner reports the differences between a directory and what it last reported.
type scanner struct {
	dir     string
	apply   func(cordon.SourceChange)
	plugins map[string]*plugin

	started      bool
	hasTerms     bool      // whether any plugin has had them
	changed      time.Time // when any plugin's files were last seen to change
	failingSince time.Time // zero while the directory can be read
}

// A plugin is what a scanner knows about one name.
type plugin struct {
	seen    set
	touched bool // by an event since the last scan
	// first and last are when the changes that await a report were seen. They are zero if there are none.
	first, last time.Time

	// The rest concerns the last report.
	known    bool // whether there has been one
	reported set
	content  content
	readAt   time.Time
}

// A content stands for what reading a plugin's files gave.
type content struct {
	pkg, settings, terms [sha256.Size]byte
	failure              string
}

// newScanner takes the names that have been reported before.
func newScanner(dir string, names []string, apply func(cordon.SourceChange)) *scanner {
	s := &scanner{dir: dir, apply: apply, plugins: map[string]*plugin{}}
	for _, name := range names {
		s.plugins[name] = &plugin{known: true, touched: true}
	}
	return s
}

// touch notes an event for a file.
func (s *scanner) touch(file string) {
	suffix := filepath.Ext(file)
	p := s.plugins[strings.TrimSuffix(file, suffix)]
	if p != nil && (suffix == packageSuffix || suffix == settingsSuffix || suffix == termsSuffix) {
		p.touched = true
	}
}

// scan reports the changes that have settled, and returns how soon to scan again.
func (s *scanner) scan(ctx context.Context, now time.Time) (time.Duration, error) {
	listed, err := list(s.dir)
	if err != nil {
		if s.failingSince.IsZero() {
			s.failingSince = now
		}
		if !s.started || now.Sub(s.failingSince) >= grace {
			return 0, err
		}
		return quiet, nil
	}
	s.failingSince = time.Time{}
	s.observe(listed, s.timeOfChanges(now))
	s.started = true

	// Removals come first, since they may make room for the rest.
	names := slices.Sorted(maps.Keys(s.plugins))
	for _, name := range names {
		if p := s.plugins[name]; !p.seen.pkg.present && s.settled(p, now) && ctx.Err() == nil {
			delete(s.plugins, name)
			if p.known {
				s.apply(cordon.SourceChange{Name: name, Removed: true})
			}
		}
	}
	wait := period
	for _, name := range names {
		p := s.plugins[name]
		if p == nil || ctx.Err() != nil {
			continue
		}
		if s.settled(p, now) || p.inDoubt(now) {
			s.report(name, p, now)
		}
		if p.pending() {
			wait = quiet
		}
	}
	return wait, nil
}

// timeOfChanges dates what a scan finds. What the first finds may be old, and then need not settle.
func (s *scanner) timeOfChanges(now time.Time) time.Time {
	if s.started {
		return now
	}
	if info, err := os.Stat(s.dir); err == nil && info.ModTime().Before(now) && !info.ModTime().IsZero() {
		return info.ModTime()
	}
	return now
}

// observe takes the stamps of all plugins, and notes those that changed.
func (s *scanner) observe(listed map[string]bool, when time.Time) {
	for name := range listed {
		if s.plugins[name] == nil {
			s.plugins[name] = &plugin{touched: true}
		}
	}
	for name, p := range s.plugins {
		var current set
		if listed[name] {
			current = setOf(filepath.Join(s.dir, name))
		}
		if !p.touched && current.equal(p.seen) {
			continue
		}
		if !p.pending() {
			p.first = when
		}
		p.seen, p.touched = current, false
		p.last, s.changed = when, when
		s.hasTerms = s.hasTerms || current.terms.present
	}
}

func (p *plugin) pending() bool { return !p.first.IsZero() }

// settled reports whether a plugin has a change that seems whole.
func (s *scanner) settled(p *plugin, now time.Time) bool {
	switch {
	case !p.pending():
		return false
	case now.Sub(p.first) >= patience:
		return true
	case p.awaits(p.seen.settings, p.reported.settings), s.hasTerms && p.awaits(p.seen.terms, p.reported.terms):
		return now.Sub(s.changed) >= grace
	}
	return now.Sub(p.last) >= quiet
}

// awaits reports whether a package has come without a new version of a file that goes with it, or has lost that.
func (p *plugin) awaits(seen, reported stamp) bool {
	switch {
	case !p.seen.pkg.present:
		return false
	case seen.equal(reported):
		return !p.seen.pkg.equal(p.reported.pkg)
	}
	return !seen.present
}

// inDoubt reports whether files that look the same should be read again.
func (p *plugin) inDoubt(now time.Time) bool {
	return !p.pending() && (p.content.failure != "" || now.Sub(p.readAt) >= rereadAfter)
}

// report reads a plugin's files, and passes them on if anything has changed.
func (s *scanner) report(name string, p *plugin, now time.Time) {
	stem := filepath.Join(s.dir, name)
	c := cordon.SourceChange{Name: name}
	var terms []byte
	if p.seen.terms.present {
		c.Terms, terms, c.Err = readTerms(stem + termsSuffix)
	}
	if c.Err == nil {
		c.Package, c.Err = read(stem + packageSuffix)
	}
	if c.Err == nil && p.seen.settings.present {
		c.Settings, c.Err = read(stem + settingsSuffix)
	}
	if !setOf(stem).equal(p.seen) {
		return // they may be of different releases; the next scan sees the change
	}
	found := content{pkg: sha256.Sum256(c.Package), settings: sha256.Sum256(c.Settings), terms: sha256.Sum256(terms)}
	if c.Err != nil {
		found.failure = c.Err.Error()
	}
	changed := p.pending() || found != p.content
	*p = plugin{seen: p.seen, known: true, reported: p.seen, content: found, readAt: now}
	if changed {
		s.apply(c)
	}
}
