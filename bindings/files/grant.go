package files

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cordon/cordon/bindings"
)

// A Grant holds the parameters of [ReadCapability] or [WriteCapability], or of
// both in a grant of "file.*". A number that is zero has its default.
type Grant struct {
	// Mounts names those that the plugin may use. There must be one at least.
	Mounts []string `json:"mounts"`
	// Owner selects the plugin's part of each private mount, and is spelled as a
	// mount's name is. Plugins with the same owner share their data. The plugin's
	// own name would not do, since by default its author chooses that.
	Owner string `json:"owner,omitempty"`

	// MaxRead and MaxWrite bound the bytes that one call of an export reads and
	// writes, over all mounts. The defaults are 64 MiB and 16 MiB.
	MaxRead  bindings.Size `json:"maxRead,omitempty"`
	MaxWrite bindings.Size `json:"maxWrite,omitempty"`

	// QuotaBytes and QuotaFiles bound what a write may leave in a mount, whoever
	// put the rest there. A directory counts as a file. The defaults are 64 MiB and 10,000.
	QuotaBytes bindings.Size `json:"quotaBytes,omitempty"`
	QuotaFiles int64         `json:"quotaFiles,omitempty"`
}

func (g Grant) withDefaults() Grant {
	g.MaxRead, g.MaxWrite = cmp.Or(g.MaxRead, 64<<20), cmp.Or(g.MaxWrite, 16<<20)
	g.QuotaBytes, g.QuotaFiles = cmp.Or(g.QuotaBytes, 64<<20), cmp.Or(g.QuotaFiles, 10_000)
	return g
}

func (ms *Mounts) validate(g Grant, writing bool) error {
	switch {
	case len(g.Mounts) == 0:
		return errors.New("it names no mounts; list them in its parameter mounts")
	case g.Owner != "" && !plainName.MatchString(g.Owner):
		return fmt.Errorf("the owner %q is not %s", g.Owner, plainNameRule)
	case g.QuotaFiles < 0:
		return errors.New("quotaFiles is negative")
	}
	for _, name := range g.Mounts {
		switch m := ms.mounts[name]; {
		case m == nil:
			return fmt.Errorf("there is no mount %q; the host has %q", name, slices.Sorted(maps.Keys(ms.mounts)))
		case m.private && g.Owner == "":
			return fmt.Errorf("the mount %q is private; name the plugin's part of it in the parameter owner", name)
		case writing && m.whole.writable == nil:
			return fmt.Errorf("the mount %q is read-only; grant it only in %s", name, ReadCapability)
		}
	}
	return nil
}
