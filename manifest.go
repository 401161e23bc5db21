package cordon

import "github.com/cordon/cordon/internal/code"

// A Manifest says what a package offers and what it needs. The host derives it
// from the verified code. The names in it are the author's, and untrusted.
type Manifest struct {
	Name         string // the plugin's import path
	Hash         string // the SHA-256 of the package's file, with any signatures, in hexadecimal
	Exports      []Export
	Bindings     []Requirement // in order of id
	Capabilities []string      // in order
	Effects      Effects       // of all the bindings, subscriptions and schedules
	// Subscriptions are the events that it handles on a [Server], in order of id.
	Subscriptions []Subscription
	// Schedules are the exports that a [Server] calls by the clock, in order of name.
	Schedules []Schedule
	// Provides has the ids of the services that it would provide to other plugins, in order: see [Service].
	Provides []string
	// Concurrent says that it declares //cordon:concurrent, so its calls overlap on one instance.
	Concurrent bool
	// ContentHash is the Hash that the package had as it was built. No signature changes it.
	ContentHash string
	// Signers are the keys that signed it. The host has checked each signature.
	Signers []Signer
}

// An Export is a function of a plugin's that a host may call.
type Export struct {
	Name string
	// Extension is the name in a //cordon:extension directive, and Receiver is
	// the type that carries it. Both are empty for a plain function.
	Extension, Receiver string
	// Signature is for people to read, as in "func(string) (int, error)".
	Signature string
	// Role says when a [Server] calls it. It is usually empty.
	Role Role
}

// A Role is a part that an export plays on a [Server]. Later releases may add roles.
type Role string

// The roles.
const (
	RoleHandler  Role = "handler"  // it receives events
	RoleStart    Role = "start"    // it runs when an instance starts
	RoleStop     Role = "stop"     // it runs before an instance is retired
	RoleSettings Role = "settings" // it receives the settings
	RoleEvery    Role = "every"    // it runs at an interval
	RoleCron     Role = "cron"     // it runs by the calendar
	RoleAlarm    Role = "alarm"    // it hears the alarms that the plugin sets
	RoleProvider Role = "provider" // it answers other plugins' calls of a [Service]

	RoleMiddleware Role = "middleware" // it is given HTTP requests, which it may pass on: see package cordonhttp
	RoleEndpoint   Role = "endpoint"   // it is given HTTP requests, and answers them all
	RoleConfig     Role = "config"     // it receives the settings, by Traefik's convention
)

// A Requirement is a [Binding] as a plugin was built against it.
type Requirement struct {
	ID         string
	Version    string // major.minor
	Capability string
	Effects    Effects
	Async      bool
	Signature  string
}

// A Subscription is a plugin's wish to receive a [Topic].
type Subscription struct {
	Topic      string // the topic's id
	Capability string
	Priority   int64 // higher is earlier
}

// A Schedule is a plugin's wish to be called by the clock. It needs [ScheduleRun].
type Schedule struct {
	Export string
	// Role is [RoleEvery], [RoleCron] or [RoleAlarm].
	Role Role
	// When is a duration such as "5s", or five fields of cron and a zone, such as "0 3 * * * UTC". It is empty for alarms.
	When string
}

func publishSchedule(s code.Schedule) Schedule { return Schedule{s.Export, Role(s.Role), s.When} }

func publishManifest(m code.Manifest) Manifest {
	return Manifest{
		Name: m.Name, Hash: m.Hash, Capabilities: m.Capabilities, Effects: Effects(m.Effects), Provides: m.Provides, Concurrent: m.Concurrent,
		ContentHash: m.ContentHash, Signers: publishSigners(m.Signers),
		Exports: convertAll(m.Exports, func(e code.Export) Export {
			return Export{e.Name, e.Extension, e.Receiver, e.Signature, Role(e.Role)}
		}),
		Bindings: convertAll(m.Bindings, func(r code.Requirement) Requirement {
			return Requirement{r.ID, r.Version, r.Capability, Effects(r.Effects), r.Async, r.Signature}
		}),
		Subscriptions: convertAll(m.Subscriptions, func(s code.Subscription) Subscription { return Subscription(s) }),
		Schedules:     convertAll(m.Schedules, publishSchedule),
	}
}
