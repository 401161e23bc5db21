package server

import (
	"fmt"
	"reflect"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Topic is a kind of event. The public one describes its fields.
type Topic struct {
	ID, Capability string
	Event, Answer  reflect.Type
	Chain          bool
}

type topic struct {
	Topic
	// in is the frame of a handler's parameters, and outs has those that its results may have.
	in   reflect.Type
	outs []reflect.Type
	audience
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
		case desc.Chain && desc.Answer != nil:
			invalid("a chain takes no answer")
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
	frame := func(types ...reflect.Type) reflect.Type {
		fields := make([]reflect.StructField, len(types))
		for i, t := range types {
			fields[i] = reflect.StructField{Name: fmt.Sprint("V", i), Type: t}
		}
		return reflect.StructOf(fields)
	}
	t := &topic{Topic: desc, in: frame(desc.Event), outs: []reflect.Type{frame()}, audience: audience{byScope: map[string][]subscriber{}}}
	if desc.Chain {
		t.outs = []reflect.Type{frame(desc.Event), frame(desc.Event, reflect.TypeFor[string]())}
	} else if desc.Answer != nil {
		t.outs[0] = frame(desc.Answer, reflect.TypeFor[bool]())
	}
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
			entry, err := sub.Entry(t.in, t.outs[min(max(sub.NumResults()-1, 0), len(t.outs)-1)])
			handlers[t] = &handler{sub, entry}
			if err != nil {
				mismatch := diag.Recode(err, diag.LinkMismatch, "event "+t.ID+": signature mismatch: ").Fix(rebuild)
				errs = append(errs, diag.WithCause(mismatch, nil))
			}
		}
	}
	return handlers, errs.Err()
}

// topicFor returns the topic of an event, if that takes such an answer, and is a chain just if one is meant.
func (s *Server) topicFor(event, answer reflect.Type, chain bool) (*topic, error) {
	switch t := s.byType[event]; {
	case t == nil:
		return nil, diag.Errorf(diag.CallArgument, "the server has no topic for events of type %v", event).Fix("declare it with WithTopics")
	case t.Chain == chain && t.Answer == answer:
		return t, nil
	case t.Chain:
		return nil, diag.Errorf(diag.CallSignature, "event %s is a chain", t.ID).Fix("use Chain")
	case t.Answer == nil:
		return nil, diag.Errorf(diag.CallSignature, "event %s takes no answer", t.ID).Fix("use Publish")
	default:
		return nil, diag.Errorf(diag.CallSignature, "event %s is a result hook", t.ID).Fix("use Ask[%v]", t.Answer)
	}
}
