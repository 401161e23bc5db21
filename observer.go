package cordon

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/server"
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
	// Scope is that of [InScope], if it was given.
	Topic, Scope string
	// Caller is the plugin that is calling, if this one provides it a [Service].
	Caller string
	// Lifecycle marks work that belongs to no call, and that [PluginUsage.Calls]
	// leaves out. Export is then "(start)", "(stop)", "(settings)" or "(background)".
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
	NoticeInstalled      NoticeKind = "installed"
	NoticeReplaced       NoticeKind = "replaced"
	NoticeConfigured     NoticeKind = "configured"
	NoticeRearranged     NoticeKind = "rearranged"  // its scopes, its other [Terms] or its signatures changed, and it kept its state
	NoticeUninstalled    NoticeKind = "uninstalled" // and freed, so its usage is final
	NoticeStateLost      NoticeKind = "state-lost"  // an instance was finished, and a later call will start another
	NoticeQuarantined    NoticeKind = "quarantined"
	NoticeStopFailed     NoticeKind = "stop-failed"     // a stop hook failed
	NoticeRejected       NoticeKind = "rejected"        // a change that no caller waits for, such as a [Source]'s, could not be made
	NoticeScheduleFailed NoticeKind = "schedule-failed" // a scheduled call or an alarm failed, or the [Scheduler] did
)

func (o Observer) inner() (inner server.Observer) {
	if o.Notice != nil {
		inner.Notice = func(n server.Notice) { o.Notice(Notice{NoticeKind(n.Kind), publishStatus(n.Status), publish(n.Err)}) }
	}
	if o.CallStart != nil {
		inner.CallStart = func(ctx context.Context, info server.CallInfo) context.Context {
			return o.CallStart(ctx, CallInfo(info))
		}
	}
	if o.CallEnd != nil {
		inner.CallEnd = func(ctx context.Context, info server.CallInfo, r server.Report) {
			o.CallEnd(ctx, CallInfo(info), CallReport{publish(r.Err), r.Refused, Usage(r.Usage), r.Elapsed, r.Waited, (*Recording)(r.Recording)})
		}
	}
	return inner
}
