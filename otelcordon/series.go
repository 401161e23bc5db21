package otelcordon

import (
	"strings"
	"sync"

	"github.com/cordon/cordon"
)

// OpenTelemetry's SDK keeps 2,000 series of a metric by default, for good, and
// lumps the rest together. These bound the series that have a name in them which
// the host did not choose, and leave the other half for those that have none.
const (
	maxSeries      = 1000
	maxOwnerSeries = 100
)

// maxLabel bounds the bytes of such a name.
const maxLabel = 128

// These stand in for names.
const (
	unknown = "(unknown)"
	other   = "(other)"
)

func exportLabel(export string) string {
	switch {
	case export == "":
		return unknown
	case len(export) > maxLabel:
		return strings.ToValidUTF8(export[:maxLabel], "") + "..."
	}
	return export
}

// A series is what tells one of an owner's series from its others.
type series struct {
	name, topic string
	code        cordon.Code
	refused     bool
}

// A seriesBudget shares out a metric's series, first come, first served.
type seriesBudget struct {
	mu     sync.Mutex
	owners map[string]map[series]bool
	total  int
}

// admit reports whether a series exists already, or there is room for it.
func (b *seriesBudget) admit(owner string, s series) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	owned := b.owners[owner]
	if owned[s] {
		return true
	}
	if b.total >= maxSeries || len(owned) >= maxOwnerSeries {
		return false
	}
	if b.owners == nil {
		b.owners = map[string]map[series]bool{}
	}
	if owned == nil {
		owned = map[series]bool{}
		b.owners[owner] = owned
	}
	owned[s] = true
	b.total++
	return true
}
