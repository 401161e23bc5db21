package cordon

import (
	"context"

	"github.com/cordon/cordon/internal/server"
)

// A Source is somewhere that plugins come from, such as a directory (see package
// dirsource) or a remote store.
type Source interface {
	// Watch calls apply with each plugin that the source has, and then with each
	// change, one at a time. It returns when ctx ends, or when it cannot go on.
	// To repeat a change does no harm.
	Watch(ctx context.Context, apply func(SourceChange)) error
}

// A ResumableSource can tell a server what went while nobody was following it.
// Its values must be comparable, and equal if they stand for the same place.
type ResumableSource interface {
	Source
	// Resume is Watch for a server that already has plugins from this source. It
	// also reports, as removed, each of those names that the source no longer has.
	Resume(ctx context.Context, names []string, apply func(SourceChange)) error
}

// A SourceChange is what a source now has under a name.
type SourceChange struct {
	Name string
	// Removed says that it has nothing. If Terms say that the plugin is still required, its chains fail.
	Removed bool
	Package []byte
	// Settings is JSON, as for [Server.Configure], or nil if the source has none.
	Settings []byte
	// Restart has new settings replace the plugin, as a new package would, so that its start hook runs with them.
	Restart bool
	// Terms is nil if the source has none. The server copies them.
	Terms *Terms
	// Err says that the source could not read what it has. The plugin stays as it
	// is, and it is for the source to try again. Terms may still say that it is required,
	// and they take effect if Package is the one that is installed, or if they change while it stays rejected.
	Err error
	// Outcome, if set, is told how each attempt at the change ended: nil once all of it is made, or else
	// the error, though terms may have taken effect in part. It is first called before apply returns, unless the
	// change waits for another plugin, and never once a later change of the name is made. It must not call apply.
	Outcome func(error)
}

// Follow installs, replaces, configures and uninstalls plugins as a source
// changes. It returns nil when ctx ends or the server shuts down, and otherwise
// the source's error. The plugins stay either way, and a later Follow of the
// source takes them up again.
//
// A change that cannot be made, such as a half-copied package, leaves the plugin
// as it was, and is a [NoticeRejected]. If the cause may pass, as when a start hook
// fails, the change is tried again after a second, and then ever less often. One that lacks
// a provider is made as soon as that has come, so a source may report them in any order.
//
// New [Terms] keep a plugin's state, unless its policy changes. If that takes something
// away, and the package which is running cannot do without, the plugin is uninstalled.
// New settings keep its state too, and end its quarantine, which the old ones may have caused.
func (s *Server) Follow(ctx context.Context, source Source, opts ...InstallOption) error {
	watch := func(ctx context.Context, names []string, receive func(server.Change)) error {
		apply := func(c SourceChange) {
			outcome := func(error) {}
			if tell := c.Outcome; tell != nil {
				outcome = func(err error) { tell(publish(err)) }
			}
			receive(server.Change{
				Name: c.Name, Removed: c.Removed, Package: c.Package, Settings: c.Settings, Restart: c.Restart,
				Terms: c.Terms.inner(), Err: c.Err, Outcome: outcome,
			})
		}
		if resumable, ok := source.(ResumableSource); ok && len(names) > 0 {
			return resumable.Resume(ctx, names, apply)
		}
		return source.Watch(ctx, apply)
	}
	return publish(s.inner.Follow(ctx, server.Source{Identity: source, Watch: watch}, installOptions(opts)))
}
