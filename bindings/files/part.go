package files

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/cordon/cordon"
)

// A part is the tree that a plugin sees of a private mount. The zero part is a whole mount.
type part struct {
	// name is one file name on every system. Only that of a single named plugin has an @.
	name string
	// kin names the part in which the same plugin has its files under a grant with
	// Shared, if that is another. They must not seem lost because the grant differs.
	kin string
}

// partOf goes only by what the host chose.
func partOf(plugin *cordon.Plugin, g Grant) (part, error) {
	switch {
	case !plugin.Named() && g.Owner == "":
		return part{}, errUnnamed
	case !plugin.Named() || g.Shared || plugin.Name() == g.Owner:
		return part{name: g.Owner}, nil
	case !plainName.MatchString(plugin.Name()):
		return part{fmt.Sprintf("%s@+%x", g.Owner, sha256.Sum256([]byte(plugin.Name()))), g.Owner}, nil
	}
	return part{g.Owner + "@" + plugin.Name(), cmp.Or(g.Owner, plugin.Name())}, nil
}
