package cordon

import (
	"time"

	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/server"
)

// An InstallOption configures one plugin of a [Server]. A replacement keeps the
// options of the version before it, except for those that it is given.
type InstallOption struct{ apply server.Option }

func installOptions(opts []InstallOption) []server.Option {
	return convertAll(opts, func(opt InstallOption) server.Option { return opt.apply })
}

// checkOption returns an error about an option, unless ok.
func checkOption(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return errorf(ErrHostConfig, format, args...)
}

// WithPolicy gives a plugin its own policy, in place of the server's.
func WithPolicy(policy Policy) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.Policy = policy.inner()
		return nil
	}}
}

// WithSettings gives a plugin its settings, as [Server.Configure] does.
func WithSettings(settings []byte) InstallOption {
	return InstallOption{server.WithSettings(settings)}
}

// WithSingleInstance keeps a plugin's state in one instance, which takes calls
// in turn. It is the default.
func WithSingleInstance() InstallOption { return WithPooledInstances(1) }

// WithPooledInstances runs up to size calls of a plugin at once. Each instance is
// started when it is first needed, and keeps a state of its own.
func WithPooledInstances(size int) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.Concurrency, c.Fresh = size, false
		return checkOption(size > 0, "WithPooledInstances needs a size of at least 1, not %d", size)
	}}
}

// WithFreshInstances gives each call of a plugin a new instance, so that none
// sees what another left. Up to concurrency calls run at once.
func WithFreshInstances(concurrency int) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.Concurrency, c.Fresh = concurrency, true
		return checkOption(concurrency > 0, "WithFreshInstances needs a concurrency of at least 1, not %d", concurrency)
	}}
}

// WithDetachedInstances changes what becomes of a call whose caller gives up. By
// default the caller returns at once, the context of the plugin and its bindings
// ends, and the call runs on within its limits. With true, that context does not
// end either. With false, the call is stopped, and the instance's state is lost.
func WithDetachedInstances(on bool) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.HangUp = sandbox.Stop
		if on {
			c.HangUp = sandbox.Ignore
		}
		return nil
	}}
}

// WithRank puts a plugin's handlers ahead of those of every plugin with a lower
// rank. An author's priority orders only plugins of one rank. The default is 0.
func WithRank(rank int) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.Rank, c.Ranked = rank, true
		return nil
	}}
}

// WithRecordedInstances gives each of a plugin's instances a [Recording] with a
// limit in bytes, which observers find in [CallReport]. Recordings do not count
// toward the server's memory ceiling, but their work counts toward the fuel rate. The
// default is 0, for none.
func WithRecordedInstances(limit int64) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.RecordingLimit = limit
		if limit == 0 {
			return nil
		}
		return sandbox.CheckRecordingLimit(limit)
	}}
}

// WithQueue bounds how many calls wait for a plugin, and for how long. Past
// either, a call gets [ErrServerBusy]. The defaults are 256 and 10 s.
func WithQueue(length int, wait time.Duration) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.Queue, c.QueueWait = length, wait
		return checkOption(length >= 0 && wait >= 0, "WithQueue needs a length and a wait that are not negative, not %d and %v", length, wait)
	}}
}

// WithFuelRate bounds the fuel that a plugin spends in a second, of which it can
// save up one second's worth. A call that has begun may overdraw; the next ones
// get [ErrServerThrottled] until the debt is paid, or another package is installed.
// The default is 10,000,000,000.
func WithFuelRate(perSecond int64) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.FuelRate = perSecond
		return checkOption(perSecond > 0, "WithFuelRate needs a rate of at least 1, not %d", perSecond)
	}}
}

// WithQuarantine says when a plugin that keeps failing is rested, and its callers
// get [ErrServerQuarantined]. A failure counts if it costs an instance and is not
// the caller's or the server's doing, and ten successes make up for one. The first
// quarantine lasts for backoff, and each relapse doubles that, up to longest.
// The defaults are 5, 1 s and 5 min.
func WithQuarantine(failures int, backoff, longest time.Duration) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.Failures, c.Backoff, c.MaxBackoff = failures, backoff, longest
		return checkOption(failures > 0 && backoff > 0 && longest >= backoff,
			"WithQuarantine needs at least 1 failure, and 0 < backoff <= longest, not %d, %v and %v", failures, backoff, longest)
	}}
}
