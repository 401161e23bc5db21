package load

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"go/types"
	"go/version"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cordon/cordon/internal/diag"
)

// Files are selected as for this platform, whose library leans least on a system.
const (
	goos   = "wasip1"
	goarch = "wasm"
)

// Sizes are those that source code sees, which are a 64-bit machine's.
var Sizes = types.SizesFor("gc", goarch)

var buildTags = []string{"cordon", "purego", "math_big_pure_go"}

// releases are those whose library the replacements are known to fit, each with
// the tags of the experiments that it turns on and that change the library.
var releases = map[string][]string{
	"go1.26": nil,
	"go1.27": {"goexperiment.jsonv2"},
}

// TestedReleases returns the Go releases that can build plugins, such as go1.26, oldest first.
func TestedReleases() []string { return slices.Sorted(maps.Keys(releases)) }

// A toolchain is an installed Go release, with the settings of one build.
type toolchain struct {
	root, release string
	tags          string // all of them, with commas between
	modfile       string // that GOFLAGS names instead of go.mod
	vendored      bool   // the go command is told to use the vendor directory
}

// findToolchain asks the go command which release and settings it would use in dir.
// If dir is empty, no module has a say.
func findToolchain(ctx context.Context, dir string, opts ...Option) (toolchain, error) {
	env, err := readGoEnv(ctx, dir)
	if err != nil {
		return toolchain{}, err
	}
	t := toolchain{root: env.GOROOT, release: env.GOVERSION}
	if err := t.check(); err != nil {
		return toolchain{}, err
	}
	t.vendored = dir != "" && vendorsForTraefik(dir, env)
	err = t.apply(env, opts)
	return t, err
}

// goEnvs remembers the go command's answer for a directory outside any module, by all that decides it.
var goEnvs sync.Map

func goEnvKey() (key string) {
	for _, name := range []string{"PATH", "GOROOT", "GOTOOLCHAIN", "GOFLAGS", "GOEXPERIMENT", "GOFIPS140"} {
		key += os.Getenv(name) + "\x00"
	}
	config, _ := os.UserConfigDir()
	written, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env"))) // by go env -w, if at all
	return key + string(written)
}

func readGoEnv(ctx context.Context, dir string) (env goEnv, err error) {
	key := goEnvKey()
	if known, ok := goEnvs.Load(key); ok && dir == "" {
		return known.(goEnv), nil
	}
	cmd := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOFLAGS", "GOEXPERIMENT", "GOFIPS140", "GOWORK")
	cmd.Dir = dir
	if dir == "" {
		// Turning modules off instead would make the go command ignore GOTOOLCHAIN.
		cmd.Dir = filepath.VolumeName(os.TempDir()) + string(filepath.Separator)
		cmd.Env = append(os.Environ(), "GOWORK=off")
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return env, canceled(ctx)
	}
	if err != nil && stderr.Len() > 0 {
		return env, diag.Errorf(diag.BuildLoad, "%s", oneLine(stderr.String()))
	}
	if err == nil {
		err = json.Unmarshal(out, &env)
	}
	if err != nil {
		e := diag.Errorf(diag.BuildToolchain, "cannot run the go command: %v", err).Fix("building a plugin needs Go on the PATH: see https://go.dev/dl")
		e.Cause = err
		return env, e
	}
	if dir == "" {
		goEnvs.Store(key, env)
	}
	return env, nil
}

// language returns the language version, such as go1.26.
func (t toolchain) language() string {
	name, _, _ := strings.Cut(t.release, " ")
	return version.Lang(name)
}

func (t toolchain) check() error {
	if tested := TestedReleases(); !slices.Contains(tested, t.language()) {
		return diag.Errorf(diag.BuildToolchain, "Cordon has not been tested with %s", t.release).
			Fix("use %s, for example with GOTOOLCHAIN=%s.0", strings.Join(tested, " or "), tested[len(tested)-1])
	}
	return nil
}

func canceled(ctx context.Context) error {
	e := diag.Errorf(diag.CallCanceled, "the build was stopped: %v", context.Cause(ctx))
	e.Cause = ctx.Err()
	return e
}

// oneLine folds a message of the go command.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
