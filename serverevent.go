package cordon

import (
	"cmp"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/marshal"
)

// A Topic describes a kind of event that a host publishes. "cordon gen" writes
// one for each struct that is marked //cordon:event.
type Topic struct {
	// ID is a dotted name, such as "world.Chat".
	ID string
	// Capability is what a plugin's policy must grant, with [HostStateRead], for it to subscribe.
	Capability string
	// Event is the struct that is published.
	Event reflect.Type
	// Answer is what handlers answer if this is a result hook, and otherwise nil.
	Answer reflect.Type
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
	*subscription
	plan *plan
}

func (s *Server) declare(topics []Topic) error {
	s.topics, s.byType = map[string]*topic{}, map[reflect.Type]*topic{}
	var errs ErrorList
	for _, desc := range topics {
		invalid := func(format string, args ...any) {
			errs = append(errs, diag.Errorf(ErrHostConfig, "topic %q: "+format, append([]any{desc.ID}, args...)...))
		}
		var err error
		if desc.Event != nil {
			err = marshal.Check(desc.Event, "its event")
		}
		if desc.Answer != nil && err == nil {
			err = marshal.Check(desc.Answer, "its answer")
		}
		switch {
		case !dottedName.MatchString(desc.ID) || !dottedName.MatchString(desc.Capability):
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
func (s *Server) subscribe(p *Plugin) (map[*topic]*handler, error) {
	handlers := map[*topic]*handler{}
	var errs ErrorList
	for _, sub := range p.subscriptions {
		const rebuild = "build the plugin against the host's contract"
		switch t := s.topics[sub.Topic]; {
		case len(errs) == maxRefusals:
		case t == nil:
			errs = append(errs, diag.Errorf(ErrLinkMissing, "the plugin handles the event %s, which the server does not publish", sub.Topic).
				Fix("declare it with WithTopics"))
		case t.Capability != sub.Capability:
			errs = append(errs, diag.Errorf(ErrLinkMismatch, "event %s: capability mismatch: %q in the plugin and %q in the host", t.ID, sub.Capability, t.Capability).
				Fix(rebuild))
		default:
			plan, err := p.code.planFor(planKey{sub.export, t.in, t.out})
			handlers[t] = &handler{sub, plan}
			if err != nil {
				mismatch := recode(err, ErrLinkMismatch, "event "+t.ID+": signature mismatch: ").Fix(rebuild)
				errs = append(errs, causedBy(mismatch, nil))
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
			sub := subscriber{t, to.config.rank, h.Priority, to.plugin.code.kernel.Exports[h.export].FullName()}
			i, _ := slices.BinarySearchFunc(list, sub, func(a, b subscriber) int {
				return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(b.priority, a.priority), cmp.Compare(a.tenant.name, b.tenant.name))
			})
			list = slices.Insert(list, i, sub)
		}
		topic.subscribers.Store(&list)
	}
}
