package cordon

import (
	"context"
	"slices"
	"time"
)

// An Observer is told what a server does. Any of its functions may be nil. They
// are called from many goroutines, and whoever caused the call waits for them.
type Observer struct {
	// Notice is told of each change to a plugin. It may install, configure and
	// uninstall plugins, but must not wait for the server to shut down. While a
	// plugin is being installed or configured, notices of its calls wait for that.
	Notice func(Notice)
	// CallStart precedes a call, and its wait in the queue. The context that it
	// returns is the call's, and so reaches bindings and CallEnd.
	CallStart func(context.Context, CallInfo) context.Context
	// CallEnd follows each CallStart. The usage that it is told adds up to [PluginUsage].
	CallEnd func(context.Context, CallInfo, CallReport)
}

// CallInfo identifies a call on a server.
type CallInfo struct {
	// Export is empty if the plugin has none of the name that the caller gave.
	Plugin, Export string
	// Topic is the id of a [Topic], if an event is being delivered.
	Topic string
	// Lifecycle marks work that belongs to no call, and that [PluginUsage.Calls]
	// leaves out. Export is then "(start)", "(stop)" or "(settings)".
	Lifecycle bool
}

// CallReport says how a call on a server went.
type CallReport struct {
	Err error
	// Refused says that the call never had its turn, or that its arguments were refused.
	Refused bool
	// Usage includes that of starting, configuring or stopping an instance for it.
	Usage Usage
	// Elapsed is the whole of its time, and Waited the part that it was queued.
	Elapsed, Waited time.Duration
	// Recording is that of the instance which ran the call, or failed to start for
	// it. It is nil without [WithRecordedInstances].
	Recording *Recording
}

// A Notice is a change to a plugin.
type Notice struct {
	Kind NoticeKind
	// Status is the plugin's afterward. It has only a name if nothing was installed.
	Status PluginStatus
	// Err is the reason, if something went wrong.
	Err error
}

// A NoticeKind says what a [Notice] is about. Later releases may add kinds.
type NoticeKind string

// The kinds of notice.
const (
	NoticeInstalled   NoticeKind = "installed"
	NoticeReplaced    NoticeKind = "replaced"
	NoticeConfigured  NoticeKind = "configured"
	NoticeUninstalled NoticeKind = "uninstalled" // and freed, so its usage is final
	NoticeStateLost   NoticeKind = "state-lost"  // an instance was finished, and a later call will start another
	NoticeQuarantined NoticeKind = "quarantined"
	NoticeStopFailed  NoticeKind = "stop-failed" // a stop hook failed
	NoticeRejected    NoticeKind = "rejected"    // a change that no caller waits for, such as a [Source]'s, could not be made
)

func (s *Server) notify(n Notice) {
	for _, o := range s.observers {
		if o.Notice != nil {
			o.Notice(n)
		}
	}
}

func (t *tenant) notify(kind NoticeKind, err error) {
	if len(t.server.observers) > 0 {
		t.server.notify(Notice{kind, t.status(), err})
	}
}

// notifyOfCall is notify, unless the plugin is being changed, which puts it off
// until that ends. The change's own hooks may be waiting for the call, so an
// observer that began another change would wait for ever.
func (t *tenant) notifyOfCall(kind NoticeKind, err error) {
	s, n := t.server, Notice{kind, t.status(), err}
	s.mu.Lock()
	changes := s.changes[t.name]
	if len(changes) > 0 {
		changes[0].notices = append(changes[0].notices, n)
	}
	s.mu.Unlock()
	if len(changes) == 0 {
		s.notify(n)
	}
}

// An observedKey finds the context that one observer returned, beneath those of later ones.
type observedKey int

func (s *Server) callStarted(ctx context.Context, info CallInfo) context.Context {
	for i, o := range s.observers {
		if o.CallStart != nil {
			if ctx = o.CallStart(ctx, info); i < len(s.observers)-1 {
				ctx = context.WithValue(ctx, observedKey(i), ctx)
			}
		}
	}
	return ctx
}

func (s *Server) callEnded(ctx context.Context, info CallInfo, result CallReport) {
	for i, o := range slices.Backward(s.observers) {
		if o.CallStart != nil && i < len(s.observers)-1 {
			if own, ok := ctx.Value(observedKey(i)).(context.Context); ok {
				ctx = own
			}
		}
		if o.CallEnd != nil {
			o.CallEnd(ctx, info, result)
		}
	}
}
