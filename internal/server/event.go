package server

import (
	"cmp"
	"slices"
	"sync/atomic"

	"reflect"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Topic is a kind of event. The public one describes its fields.
type Topic struct {
	ID, Capability string
	Event, Answer  reflect.Type
}

type topic struct {
	Topic
	in, out reflect.Type // a handler's frames
	// subscribers is in order of delivery. It is replaced whole, under the server's mutex.
	subscribers atomic.Pointer[[]subscriber]
}

type subscriber struct {
	tenant   *tenant
	rank     int
	priority int64
	export   string
}

// A handler is a subscription that has been linked to its topic.
type handler struct {
	*sandbox.Subscription
	entry sandbox.Entry
}

func (s *Server) declare(topics []Topic) error {
	s.topics, s.byType = map[string]*topic{}, map[reflect.Type]*topic{}
	var errs diag.List
	for _, desc := range topics {
		invalid := func(format string, args ...any) {
			errs = append(errs, diag.Errorf(diag.HostConfig, "topic %q: "+format, append([]any{desc.ID}, args...)...))
		}
		var err error
		if desc.Event != nil {
			err = sandbox.CheckType(desc.Event, "its event")
		}
		if desc.Answer != nil && err == nil {
			err = sandbox.CheckType(desc.Answer, "its answer")
		}
		switch {
		case !policy.IsDottedName(desc.ID) || !policy.IsDottedName(desc.Capability):
			invalid("its id and its capability %q must be dotted names", desc.Capability)
		case desc.Event == nil || desc.Event.Kind() != reflect.Struct:
			invalid("its event must be a struct, and is %v", desc.Event)
		case err != nil:
			invalid("%v", err)
		case s.topics[desc.ID] != nil || s.byType[desc.Event] != nil:
			invalid("its id or its event is declared twice")
		default:
			t := newTopic(desc)
			s.topics[t.ID], s.byType[t.Event] = t, t
		}
	}
	return errs.Err()
}

func newTopic(desc Topic) *topic {
	var results []reflect.StructField
	if desc.Answer != nil {
		results = []reflect.StructField{{Name: "Answer", Type: desc.Answer}, {Name: "OK", Type: reflect.TypeFor[bool]()}}
	}
	t := &topic{Topic: desc, in: reflect.StructOf([]reflect.StructField{{Name: "Event", Type: desc.Event}}), out: reflect.StructOf(results)}
	t.subscribers.Store(new([]subscriber))
	return t
}

// subscribe links a plugin's handlers. The capability that a package names has
// been granted, but only the topic says whether it is the right one.
func (s *Server) subscribe(p *sandbox.Plugin) (map[*topic]*handler, error) {
	handlers := map[*topic]*handler{}
	var errs diag.List
	for _, sub := range p.Subscriptions() {
		const rebuild = "build the plugin against the host's contract"
		switch t := s.topics[sub.Topic]; {
		case len(errs) == sandbox.MaxRefusals:
		case t == nil:
			errs = append(errs, diag.Errorf(diag.LinkMissing, "the plugin handles the event %s, which the server does not publish", sub.Topic).
				Fix("declare it with WithTopics"))
		case t.Capability != sub.Capability:
			errs = append(errs, diag.Errorf(diag.LinkMismatch, "event %s: capability mismatch: %q in the plugin and %q in the host", t.ID, sub.Capability, t.Capability).
				Fix(rebuild))
		default:
			entry, err := sub.Entry(t.in, t.out)
			handlers[t] = &handler{sub, entry}
			if err != nil {
				mismatch := diag.Recode(err, diag.LinkMismatch, "event "+t.ID+": signature mismatch: ").Fix(rebuild)
				errs = append(errs, diag.WithCause(mismatch, nil))
			}
		}
	}
	return handlers, errs.Err()
}

// reindex moves a tenant's subscriptions from one version to another. Either may
// be nil. Each topic changes in one step. The caller holds s.mu.
func (s *Server) reindex(t *tenant, from, to *version) {
	var old, next map[*topic]*handler
	if from != nil {
		old = from.handlers
	}
	if to != nil {
		next = to.handlers
	}
	for _, topic := range s.topics {
		h := next[topic]
		if h == nil && old[topic] == nil {
			continue
		}
		list := slices.DeleteFunc(slices.Clone(*topic.subscribers.Load()), func(sub subscriber) bool { return sub.tenant == t })
		if h != nil {
			sub := subscriber{t, to.config.Rank, h.Priority, h.Export}
			i, _ := slices.BinarySearchFunc(list, sub, func(a, b subscriber) int {
				return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(b.priority, a.priority), cmp.Compare(a.tenant.name, b.tenant.name))
			})
			list = slices.Insert(list, i, sub)
		}
		topic.subscribers.Store(&list)
	}
}
