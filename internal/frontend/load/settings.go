package load

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/cordon/cordon/internal/diag"
)

// An Option changes what is loaded.
type Option func(*options)

type options struct{ tags []string }

// WithTags sets build tags. As the go command's -tags does, it replaces those in GOFLAGS.
func WithTags(tags []string) Option {
	return func(o *options) { o.tags = tags }
}

// SplitTags reads the value of a -tags flag.
func SplitTags(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// A goEnv is what the go command says of its settings, wherever they were made.
type goEnv struct{ GOROOT, GOVERSION, GOFLAGS, GOEXPERIMENT, GOFIPS140, GOWORK string }

// refusedFlags have go build compile other code than the files on disk, or compile it otherwise.
var refusedFlags = map[string]string{
	"overlay":  "put the files in place",
	"toolexec": "run the tool on the source first",
	"race":     "look for races with go test",
	"msan":     "use it with go test",
	"asan":     "use it with go test",
}

// neutralGcflags change how fast code runs or what the compiler prints, but not what the code does.
var neutralGcflags = []string{
	"C", "L", "N", "S", "c", "e", "l", "m", "dwarf", "dwarflocationlists", "json", "smallframes", "spectre", "trimpath",
}

// neutralExperiments change only Go's own compiler or runtime.
var neutralExperiments = []string{
	"cgocheck2", "dwarf5", "fieldtrack", "greenteagc", "heapminimum512kib", "newinliner", "preemptibleloops",
	"randomizedheapbase64", "regabi", "regabiargs", "regabiwrappers", "sizespecializedmalloc", "staticlockranking",
}

// apply takes the build's settings into t, and refuses those that a kernel would not follow.
func (t *toolchain) apply(env goEnv, opts []Option) error {
	for _, flag := range splitQuoted(env.GOFLAGS) {
		name, value, hasValue := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		switch remedy := refusedFlags[name]; {
		case name == "modfile":
			t.modfile = value
		case remedy != "" && (!hasValue || !slices.Contains([]string{"", "false", "0"}, value)):
			return refuseSetting("GOFLAGS", "-"+name, remedy)
		case name == "compiler" && value != "gc":
			return refuseSetting("GOFLAGS", "-compiler="+value, "use Go's own toolchain")
		case name == "ldflags" && slices.Contains(toolFlags(value), "X"):
			return refuseSetting("GOFLAGS", "-ldflags=-X", "give the variable its value in a generated file, with //go:embed or as a setting")
		case name == "gcflags":
			for _, inner := range toolFlags(value) {
				if !slices.Contains(neutralGcflags, inner) {
					return refuseSetting("GOFLAGS", "-gcflags=-"+inner, "choose the language's version in go.mod")
				}
			}
		}
	}
	for _, name := range SplitTags(env.GOEXPERIMENT) {
		isDefault := slices.Contains(releases[t.language()], "goexperiment."+name)
		if !isDefault && !slices.Contains(neutralExperiments, strings.TrimPrefix(name, "no")) {
			return refuseSetting("GOEXPERIMENT", name, "use the library as its release has it")
		}
	}
	if env.GOFIPS140 != "" && env.GOFIPS140 != "off" {
		return refuseSetting("GOFIPS140", env.GOFIPS140, keepFIPSInHost)
	}
	tags, err := chooseTags(env, opts)
	t.tags = strings.Join(slices.Concat(buildTags, tags), ",")
	return err
}

// vendorsForTraefik reports whether dir holds a Traefik plugin with a vendor directory, and the user has chosen no other
// source of modules. Traefik reads only that directory, which the go command ignores if go.mod is older than Go 1.14.
func vendorsForTraefik(dir string, env goEnv) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	choosesModules := func(flag string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		return name == "mod" || name == "modfile"
	}
	return has("vendor") && (has(".traefik.yml") || has(".traefik.yaml")) &&
		(env.GOWORK == "" || env.GOWORK == "off") && !slices.ContainsFunc(splitQuoted(env.GOFLAGS), choosesModules)
}

// Tags returns the build tags that the user chose for a build in dir, by an option or in GOFLAGS.
func Tags(ctx context.Context, dir string, opts ...Option) ([]string, error) {
	env, err := readGoEnv(ctx, dir)
	if err != nil {
		return nil, err
	}
	return chooseTags(env, opts)
}

func chooseTags(env goEnv, opts []Option) ([]string, error) {
	var o options
	for _, flag := range splitQuoted(env.GOFLAGS) {
		if list, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			o.tags = SplitTags(list)
		}
	}
	for _, opt := range opts {
		opt(&o)
	}
	for _, tag := range o.tags {
		if tag == "" || strings.ContainsFunc(tag, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }) {
			return nil, diag.Errorf(diag.BuildLoad, "%q is not a build tag", tag).Fix("use letters, digits, _ and . only")
		}
	}
	return o.tags, nil
}

const keepFIPSInHost = "keep certified cryptography in the host, behind a binding"

func refuseSetting(variable, what, remedy string) error {
	return diag.Errorf(diag.BuildToolchain, "%s has %s, which changes what go build makes and which a plugin's build cannot follow", variable, what).
		Fix("%s, and take it out of %s (in the environment, or with go env -u)", remedy, variable)
}

// toolFlags returns the names of the flags in the value of -gcflags or -ldflags, which may begin with a pattern of packages.
func toolFlags(value string) (names []string) {
	value = strings.TrimSpace(value)
	if !strings.HasPrefix(value, "-") {
		_, value, _ = strings.Cut(value, "=")
	}
	for _, word := range splitQuoted(value) {
		if strings.HasPrefix(word, "-") {
			name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
			names = append(names, name)
		}
	}
	return names
}

// splitQuoted splits at spaces. A word that begins with a quotation mark runs to the next one.
func splitQuoted(s string) (words []string) {
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		var word string
		if s[0] == '"' || s[0] == '\'' {
			word, s, _ = strings.Cut(s[1:], s[:1])
		} else if end := strings.IndexFunc(s, unicode.IsSpace); end >= 0 {
			word, s = s[:end], s[end:]
		} else {
			word, s = s, ""
		}
		words = append(words, word)
	}
	return words
}
