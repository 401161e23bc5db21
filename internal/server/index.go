package server

import (
	"cmp"
	"slices"

	"github.com/cordon/cordon/internal/sandbox"
)

// A member is a version with one placement, as the other plugins meet it. It never changes.
type member struct {
	name   string
	tenant *tenant // nil for a package that is only being reviewed
	Placement
	ties     *sandbox.Ties
	handlers map[*topic]*handler
}

type subscriber struct {
	*member
	priority int64
	export   string
}

func compareSubscribers(a, b subscriber) int {
	return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(b.priority, a.priority), cmp.Compare(a.name, b.name))
}

// An audience holds the subscribers of a topic, in order of delivery. The server's mutex guards it, and each list is replaced whole.
type audience struct {
	all     []subscriber
	byScope map[string][]subscriber
}

// of returns those who hear what is published to a scope.
func (a *audience) of(scope string) []subscriber {
	if scope == everywhere {
		return a.all
	}
	inside, global := a.byScope[scope], a.byScope[everywhere]
	switch {
	case len(global) == 0:
		return inside
	case len(inside) == 0:
		return global
	}
	both := slices.Concat(inside, global)
	slices.SortFunc(both, compareSubscribers)
	return both
}

// change applies an edit to each list that a member belongs in.
func (a *audience) change(m *member, edit func([]subscriber) []subscriber) {
	a.all = edit(slices.Clone(a.all))
	for _, scope := range m.keys() {
		if a.byScope[scope] = edit(slices.Clone(a.byScope[scope])); len(a.byScope[scope]) == 0 {
			delete(a.byScope, scope)
		}
	}
}

// reindex puts one member of a name in the place of another. Either may be nil. The caller holds s.mu.
func (s *Server) reindex(from, to *member) {
	if from != nil {
		delete(s.members, from.name)
		for topic := range from.handlers {
			topic.change(from, func(list []subscriber) []subscriber {
				return slices.DeleteFunc(list, func(sub subscriber) bool { return sub.member == from })
			})
		}
		for _, service := range from.ties.Offers {
			for _, scope := range from.serves(service) {
				delete(s.providers[service], scope)
			}
		}
	}
	if to == nil {
		return
	}
	s.members[to.name] = to
	delete(s.absent, to.name)
	for topic, h := range to.handlers {
		sub := subscriber{to, h.Priority, h.Export}
		topic.change(to, func(list []subscriber) []subscriber {
			i, _ := slices.BinarySearchFunc(list, sub, compareSubscribers)
			return slices.Insert(list, i, sub)
		})
	}
	for _, service := range to.ties.Offers {
		for _, scope := range to.serves(service) {
			s.providers[service][scope] = to
		}
	}
}
