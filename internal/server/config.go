package server

import (
	"time"

	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Config says how one plugin is served. The public options describe its fields.
type Config struct {
	Policy   policy.Policy
	Settings *sandbox.Settings

	Concurrency    int
	Fresh          bool
	HangUp         sandbox.HangUp
	Rank           int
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
