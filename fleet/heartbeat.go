package fleet

import (
	"context"
	"time"
)

const (
	// trialPulse is how often a canary reports, for the push that waits on it.
	trialPulse = 250 * time.Millisecond
	// reportGap keeps a burst of changes from being a burst of reports.
	reportGap = 20 * time.Millisecond
)

// keepReporting writes the host's report at each change and each pulse, and withdraws it at the end.
// It has a goroutine of its own, so that a slow installation does not pass for a dead host.
func (m *Member) keepReporting(ctx context.Context) {
	defer m.withdraw()
	for known := false; ; {
		var err error
		if !known {
			err = m.learnHostTimeout(ctx)
		}
		synced := m.synced.reached()
		plugins, canary := m.plugins.report(m.server)
		if err == nil {
			err = m.write(ctx, &report{Format: format, hostID: m.id, Plugins: plugins, MissedEvents: m.missedEvents.Load()})
		}
		m.note(ctx, "reporting", err)
		wait := m.pulse()
		if known = err == nil; !known {
			wait = m.pause()
		} else if synced {
			m.reported.reach()
		}
		if canary {
			wait = min(wait, trialPulse)
		}
		if !sleep(ctx, reportGap) || !m.changed.wait(ctx, wait) {
			return
		}
	}
}

func (m *Member) learnHostTimeout(ctx context.Context) error {
	v, err := m.fleet.open(ctx, m.fleet.try, hostsPart)
	if err == nil && v.info.Config.MaxAge >= time.Second {
		m.hostTimeout.Store(int64(v.info.Config.MaxAge))
	}
	return err
}

func (m *Member) write(ctx context.Context, r *report) error {
	data, err := pack(r)
	if err != nil {
		return err
	}
	return m.fleet.try(ctx, func(ctx context.Context) error {
		_, err := m.fleet.js.Publish(ctx, m.fleet.subject(hostsPart, m.id.key()), data)
		return err
	})
}

// withdraw deletes the host's report. If it cannot, the report expires.
func (m *Member) withdraw() {
	ctx, cancel := context.WithTimeout(m.delivering, 2*time.Second)
	defer cancel()
	_ = m.fleet.try(ctx, func(ctx context.Context) error {
		kv, err := m.fleet.js.KeyValue(ctx, m.fleet.bucket(hostsPart))
		if err != nil {
			return err
		}
		return kv.Delete(ctx, m.id.key())
	})
}
