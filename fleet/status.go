package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/cordon/cordon/fleet/internal/plain"
)

// A Version is a package with its settings and terms.
type Version struct {
	// ID is made from all three, and is what hosts report.
	ID string `json:"id"`
	// Hash is the SHA-256 of the package, as in cordon.PluginStatus.
	Hash     string          `json:"sha256"`
	Settings json.RawMessage `json:"settings,omitempty"`
	Terms    json.RawMessage `json:"terms,omitempty"`
}

func (v *version) public() Version {
	if v == nil {
		return Version{}
	}
	return Version{v.id(), v.Hash, v.Settings, v.Terms}
}

// A Status says what a fleet wants, and what its hosts run. Both lists are in order of name.
type Status struct {
	Plugins []PluginStatus `json:"plugins"`
	Hosts   []HostStatus   `json:"hosts"`
	// UnreadableReports counts the hosts that are left out, since their reports are damaged or of a later format.
	UnreadableReports int `json:"unreadableReports,omitempty"`
	// QueuedEvents counts those of [Enqueue] that no host has handled yet, and DeadEvents those that were set aside.
	QueuedEvents uint64 `json:"queuedEvents"`
	DeadEvents   uint64 `json:"deadEvents"`
}

// A PluginStatus says what the fleet wants of a plugin.
type PluginStatus struct {
	Name string `json:"name"`
	// Stable is zero if no version has passed yet.
	Stable Version `json:"stable,omitzero"`
	// History has the versions that a rollback leads to, the latest first.
	History []Version `json:"history,omitempty"`
	// Trial is the version that is being pushed, if any, and Canaries the hosts that try it.
	Trial    Version  `json:"trial,omitzero"`
	Canaries []string `json:"canaries,omitempty"`
	// Note says how the last change ended, or why the plugin's record cannot be read.
	Note string `json:"note,omitempty"`
}

// A HostStatus is what a host last reported.
type HostStatus struct {
	Name string `json:"name"`
	// Reported is by the caller's clock.
	Reported time.Time `json:"reported"`
	// Plugins is by name.
	Plugins map[string]HostPlugin `json:"plugins"`
	// MissedEvents counts those of [Publish] that expired while the host was away.
	MissedEvents int64 `json:"missedEvents,omitempty"`
}

// A HostPlugin is one plugin on one host.
type HostPlugin struct {
	// Version is the ID of the one that runs, or empty.
	Version string `json:"version,omitempty"`
	// Calls and Failed count from when that version took over. They include calls that were refused.
	Calls  int64 `json:"calls"`
	Failed int64 `json:"failed"`
	// Quarantined says that the version has been in quarantine there.
	Quarantined bool `json:"quarantined,omitempty"`
	// Refusal says why the host does not run what is wanted, and Delay why it does not yet.
	Refusal string `json:"refusal,omitempty"`
	Delay   string `json:"delay,omitempty"`
}

// Status reads the fleet's records, and the reports of the hosts that are alive.
func (f *Fleet) Status(ctx context.Context) (Status, error) {
	views := map[part]*view{}
	for _, p := range []part{pluginsPart, queuePart, deadPart} {
		var err error
		if views[p], err = f.open(ctx, f.retry, p); err != nil {
			return Status{}, err
		}
	}
	plugins := map[string]PluginStatus{}
	_, err := f.scanRecords(ctx, views[pluginsPart], 0, func(name string, r *record, err error) {
		switch {
		case err != nil:
			plugins[name] = PluginStatus{Name: name, Note: err.Error()}
		case r.Removed && r.Trial == nil:
			delete(plugins, name)
		default:
			plugins[name] = r.status()
		}
	})
	if err != nil {
		return Status{}, err
	}
	c, err := f.census(ctx)
	if err != nil {
		return Status{}, err
	}
	s := Status{
		Plugins: inOrder(plugins), Hosts: []HostStatus{}, UnreadableReports: c.unreadable,
		QueuedEvents: views[queuePart].info.State.Msgs, DeadEvents: views[deadPart].info.State.Msgs,
	}
	for _, r := range c.reports {
		host := HostStatus{Name: r.Name, Reported: r.written.Round(0), Plugins: map[string]HostPlugin{}, MissedEvents: r.MissedEvents}
		for name, p := range r.Plugins {
			if s := (HostPlugin{p.Version, p.Tally.Calls, p.Tally.Failed, p.Quarantined, p.Refusal, p.Delay}); s != (HostPlugin{}) {
				host.Plugins[name] = s
			}
		}
		s.Hosts = append(s.Hosts, host)
	}
	return s, nil
}

func (r *record) status() PluginStatus {
	s := PluginStatus{Name: r.Name, Stable: r.Stable.public(), Note: r.Note}
	for _, v := range r.History {
		s.History = append(s.History, v.public())
	}
	if r.onTrial() {
		s.Trial = r.Trial.Version.public()
		for _, host := range r.Trial.Canaries {
			s.Canaries = append(s.Canaries, plain.Line(host.Name, maxReason))
		}
	} else if r.Trial != nil {
		s.Note = r.Trial.Version.id() + " was rolled back: its push died or was cut off"
	}
	return s
}

// inOrder returns a map's values in order of key. It is never nil, so that its JSON is a list.
func inOrder[K cmp.Ordered, V any](m map[K]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}
