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
	// Owner is a name for the plugin's part of each private mount, spelled as a
	// mount's is. Only a plugin that the host did not name needs one.
	//
	// Plugins that the host named have a part each, even if one policy gives them the
	// same Owner. In a [PrivateDir] it is the directory OWNER@NAME, or @NAME without an
	// Owner. The directory OWNER is for the plugin of that very name, for plugins
	// without a name, and for grants with Shared.
	Owner string `json:"owner,omitempty"`
	// Shared makes all plugins with this Owner use one part, and so each other's files.
	Shared bool `json:"shared,omitempty"`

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
	case g.Shared && g.Owner == "":
		return errors.New("it is shared, but names no owner; name what is shared in its parameter owner")
	case g.QuotaFiles < 0:
		return errors.New("quotaFiles is negative")
	}
	for _, name := range g.Mounts {
		switch m := ms.mounts[name]; {
		case m == nil:
			return fmt.Errorf("there is no mount %q; the host has %q", name, slices.Sorted(maps.Keys(ms.mounts)))
		case writing && m.readOnly:
			return fmt.Errorf("the mount %q is read-only; grant it only in %s", name, ReadCapability)
		}
	}
	return nil
}
