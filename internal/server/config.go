package server

import (
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Config says how one plugin is served. The public options describe its fields.
type Config struct {
	Policy   policy.Policy
	Ceiling  *policy.Ceiling // for a source's terms; nil if that is Policy
	Settings *sandbox.Settings
	Placement

	Concurrency    int
	Fresh          bool
	HangUp         sandbox.HangUp
	Queue          int
	QueueWait      time.Duration
	FuelRate       int64
	RecordingLimit int64 // 0 for none

	Failures            int
	Backoff, MaxBackoff time.Duration
}

// An Option changes a Config. A nil one does nothing.
type Option func(*Config) error

func standardConfig(p policy.Policy) Config {
	return Config{
		Policy: p, Settings: sandbox.DefaultSettings, HangUp: sandbox.Tell,
		Concurrency: 1, Queue: 256, QueueWait: 10 * time.Second, FuelRate: 10_000_000_000,
		Failures: 5, Backoff: time.Second, MaxBackoff: 5 * time.Minute,
	}
}

// single reports whether all of the plugin's state is in one instance.
func (c *Config) single() bool { return c.Concurrency == 1 && !c.Fresh }

func (c Config) with(opts []Option) (Config, error) {
	for _, opt := range opts {
		if opt == nil {
			continue
		}
		if err := opt(&c); err != nil {
			return c, err
		}
	}
	return c, c.Policy.Validate()
}

// configure returns what options make of a version's configuration as it is now, or of the defaults if there is no version.
func (s *Server) configure(v *version, opts []Option) (Config, error) {
	c := s.defaults
	if v != nil {
		c = v.config
		c.Settings, c.Placement = v.settings.Load(), v.member.Load().Placement
	}
	c, err := c.with(opts)
	for service := range c.Provides {
		if err == nil && !s.catalog.Has(service) {
			err = diag.Errorf(diag.HostConfig, "a plugin is to provide %q, which is not a service of the server's", service).
				Fix("declare it with WithServices, or use one of %q", s.catalog.IDs())
		}
	}
	return c, err
}
