package server

import (
	"context"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/sandbox"
)

// An Observer is told what a server does. The public one describes its functions, and the fields of these types.
type Observer struct {
	Notice    func(Notice)
	CallStart func(context.Context, CallInfo) context.Context
	CallEnd   func(context.Context, CallInfo, Report)
}

// CallInfo identifies a call.
type CallInfo struct {
	Plugin, Export string
	Topic, Scope   string
	Caller         string
	Lifecycle      bool
}

// A Report says how a call went.
type Report struct {
	Err             error
	Refused         bool
	Usage           audit.Usage
	Elapsed, Waited time.Duration
	Recording       *sandbox.Recording
}

// A Notice is a change to a plugin.
type Notice struct {
	Kind   NoticeKind
	Status Status
	Err    error
}

// A NoticeKind says what a [Notice] is about.
type NoticeKind string

// The kinds of notice.
const (
	Installed      NoticeKind = "installed"
	Replaced       NoticeKind = "replaced"
	Configured     NoticeKind = "configured"
	Rearranged     NoticeKind = "rearranged"
	Uninstalled    NoticeKind = "uninstalled"
	StateLost      NoticeKind = "state-lost"
	Quarantined    NoticeKind = "quarantined"
	StopFailed     NoticeKind = "stop-failed"
	Rejected       NoticeKind = "rejected"
	ScheduleFailed NoticeKind = "schedule-failed"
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

// An observation is a call whose start the observers have been told of.
type observation struct {
	observers []Observer
	info      CallInfo
	// ctx is the call's, and contexts has what each observer made of it in turn.
	ctx      context.Context
	contexts []context.Context
}

func (s *Server) observe(ctx context.Context, info CallInfo) observation {
	contexts := make([]context.Context, len(s.observers))
	for i, o := range s.observers {
		if o.CallStart != nil {
			ctx = o.CallStart(ctx, info)
		}
		contexts[i] = ctx
	}
	return observation{s.observers, info, ctx, contexts}
}

func (b *observation) end(result Report) {
	ctx := b.ctx
	for i, o := range slices.Backward(b.observers) {
		if o.CallStart != nil {
			ctx = b.contexts[i]
		}
		if o.CallEnd != nil {
			o.CallEnd(ctx, b.info, result)
		}
	}
}
