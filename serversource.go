package cordon

import (
	"context"
	"slices"
)

// A Source is somewhere that plugins come from, such as a directory (see package
// dirsource) or a remote store.
type Source interface {
	// Watch calls apply with each plugin that the source has, and then with each
	// change, one at a time. It returns when ctx ends, or when it cannot go on.
	// To repeat a change does no harm.
	Watch(ctx context.Context, apply func(SourceChange)) error
}

// A SourceChange is what a source now has under a name.
type SourceChange struct {
	Name string
	// Removed says that it has nothing.
	Removed bool
	Package []byte
	// Settings is JSON, as for [Server.Configure], or nil if the source has none.
	Settings []byte
	// Err says that the source could not read what it has. The plugin stays as it is.
	Err error
}

// Follow installs, replaces, configures and uninstalls plugins as a source
// changes. It returns nil when ctx ends or the server shuts down, and otherwise
// the source's error. The plugins stay either way.
//
// A change that cannot be made, such as a half-copied package, leaves the plugin
// as it was, and is a [NoticeRejected].
func (s *Server) Follow(ctx context.Context, source Source, opts ...InstallOption) error {
	if _, err := s.defaults.with(opts); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()
	f := follower{s, slices.Clip(opts), map[string]string{}}
	err := source.Watch(ctx, func(c SourceChange) {
		if err := f.apply(ctx, c); err != nil && ctx.Err() == nil && s.closing.Err() == nil {
			status, _ := s.Plugin(c.Name).Status()
			status.Name = c.Name
			s.notify(Notice{NoticeRejected, status, err})
		}
	})
	if ctx.Err() == nil {
		return err
	}
	return nil
}

type follower struct {
	server *Server
	opts   []InstallOption
	// settings has a key for each plugin that is the source's: the digest of its settings, if it has any.
	settings map[string]string
}

func (f *follower) apply(ctx context.Context, c SourceChange) (err error) {
	s := f.server
	had, owned := f.settings[c.Name]
	status, installed := s.Plugin(c.Name).Status()
	if c.Err != nil {
		return c.Err
	}
	if c.Removed {
		if delete(f.settings, c.Name); owned && installed {
			// Its calls drain by themselves, so that they hold up no other change.
			_, err = s.withdraw(ctx, c.Name)
		}
		return err
	}
	has, text := "", c.Settings
	if text != nil {
		has = digest(text)
	} else if had != "" {
		text = []byte("{}")
	}
	switch {
	case !installed || status.Hash != digest(c.Package):
		opts := f.opts
		if text != nil {
			opts = append(opts, WithSettings(text))
		}
		_, err = s.install(ctx, c.Name, c.Package, opts)
	case has != had:
		err = s.Configure(ctx, c.Name, text)
	}
	if err == nil {
		f.settings[c.Name] = has
	}
	return err
}
