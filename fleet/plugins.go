package fleet

import (
	"cmp"
	"sync"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet/internal/plain"
)

// An offer is a version with its package, which a host gives to its server.
// The bytes are kept, so that a trial can be undone without NATS.
type offer struct {
	*version
	id    string
	trial string // empty for a stable version
	pkg   []byte
	terms *cordon.Terms
}

// A plugin is what one host knows of one of the fleet's plugins.
type plugin struct {
	// serial is that of the record which the rest answers, since the time answered.
	serial   int64
	answered time.Time
	// handed is what the server was last given, running what it last took,
	// and proven the last of those that was not on trial. Each may be nil.
	handed, running, proven *offer
	// applying is set while the server works on handed.
	applying bool
	// turn counts what was handed, so that a late word on one offer is not taken for the next.
	turn int
	// again says that the server gave up on handed, which must be handed over once more.
	again bool
	// rejection is the server's reason for not running handed.
	rejection error
	// refusal and delay are the host's own reasons for not handing over what is wanted.
	refusal, delay error

	// These are from when running took over.
	began    time.Time
	before   tally
	installs int
	// quarantined is the count of installations at the last quarantine, which tells whose that was.
	quarantined int
}

// A pluginTable joins what the source hands over with what the server says of it.
// Its lock is never held while the server is called.
type pluginTable struct {
	mu     sync.Mutex
	byName map[string]*plugin
	// changed asks for a report.
	changed bell
}

// edit changes a plugin's entry, and has it reported if that made a difference.
func (t *pluginTable) edit(name string, change func(*plugin)) plugin {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.byName[name]
	if p == nil {
		p = new(plugin)
		t.byName[name] = p
	}
	before := p.summary()
	if change(p); p.summary() != before {
		t.changed.ring()
	}
	return *p
}

func (t *pluginTable) get(name string) plugin { return t.edit(name, func(*plugin) {}) }

// A summary is what others wait to learn of a plugin.
type summary struct {
	version, trial, refusal, delay string
	quarantined                    bool
}

func (p *plugin) summary() (s summary) {
	if p.running != nil {
		s.version, s.trial, s.quarantined = p.running.id, p.running.trial, p.quarantined >= p.installs
	}
	switch {
	case p.refusal != nil:
		s.refusal = p.refusal.Error()
	case p.delay != nil:
		s.delay = p.delay.Error()
	case p.rejection != nil:
		s.refusal = p.rejection.Error()
	case p.handed != p.running && !p.applying:
		s.delay = "it waits for another plugin"
	}
	return s
}

// settle records how an attempt at handed went, given the plugin's status just after it.
func (p *plugin) settle(rejection error, status cordon.PluginStatus, installed bool) {
	p.rejection = rejection
	switch {
	case rejection == nil:
		p.running = p.handed
		p.began, p.before, p.installs = time.Now(), tallyOf(status.Usage), status.Version
		if status.QuarantinedUntil.IsZero() {
			p.quarantined = 0
		}
	case !installed: // as when it cannot run under a narrower policy
		p.running = nil
	default:
		return
	}
	if p.handed == nil || p.handed.trial == "" {
		p.proven = p.running
	}
}

// notice is the server's observer.
func (t *pluginTable) notice(n cordon.Notice) {
	t.mu.Lock()
	_, ours := t.byName[n.Status.Name]
	t.mu.Unlock()
	if ours && n.Kind == cordon.NoticeQuarantined {
		t.edit(n.Status.Name, func(p *plugin) { p.quarantined = n.Status.Version })
	}
}

// report describes the fleet's plugins on a server, and says whether any is on trial there.
func (t *pluginTable) report(server *cordon.Server) (plugins map[string]pluginReport, canary bool) {
	// The entries are copied first, so that no count is older than the one that it is compared with.
	entries := map[string]plugin{}
	t.mu.Lock()
	for name, p := range t.byName {
		entries[name] = *p
	}
	t.mu.Unlock()
	plugins = map[string]pluginReport{}
	for name, p := range entries {
		s := p.summary()
		r := pluginReport{Serial: p.serial, Refusal: plain.Line(s.refusal, maxReason), Delay: plain.Line(s.delay, maxReason)}
		switch status, installed := server.Plugin(name).Status(); {
		case p.running == nil:
			// A plugin that is gone is reported only while someone may be waiting to hear so.
			if s == (summary{}) && time.Since(p.answered) > 2*followTimeout {
				continue
			}
		case installed && status.Hash == p.running.Hash:
			u := status.Usage
			r.Version, r.Trial, r.Quarantined = s.version, s.trial, s.quarantined
			r.Age, r.Tally = time.Since(p.began), tallyOf(u).since(p.before)
			r.Usage = usageReport{Memory: u.Memory}
		default:
			r.Delay = cmp.Or(r.Delay, "it is being replaced, or the host's own code has changed it")
		}
		plugins[name], canary = r, canary || s.trial != ""
	}
	return plugins, canary
}
