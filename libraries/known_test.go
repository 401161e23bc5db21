package libraries

// A program is a directory under programs.
type program struct {
	name string
	// library is what it shows to work, as the manual names it.
	library string
	// sets are the fewest sets of rules that admit it, and grants are the capabilities
	// that it needs besides console.write. Each is in order, with spaces between.
	sets, grants string
}

// known is in order of name.
var known = []program{
	{"decimal", "github.com/shopspring/decimal", "", ""},
	{"glob", "github.com/gobwas/glob", "", ""},
	{"jwt", "github.com/golang-jwt/jwt/v5", "@crypto", "random.read time.now"},
	{"semver", "github.com/Masterminds/semver/v3", "", ""},
	{"uuid", "github.com/google/uuid", "", ""},
	{"yaml", "gopkg.in/yaml.v3", "@reflect", ""},
}
