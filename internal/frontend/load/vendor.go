package load

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/tools/go/packages"
)

var (
	unmarkedVendor = regexp.MustCompile(`inconsistent vendoring in (.+):\n.*not marked as explicit`)
	goDirective    = regexp.MustCompile(`(?m)^go[ \t]+([\w.]+)`)
)

// listUnmarked lists packages again, if the go command refused a vendor/modules.txt for lacking the marks that Go 1.14 added.
// Traefik never reads that file, so plugins are published that way. The command is shown a go.mod from before
// then, for which it still checks the versions. The result is nil if that does not help.
func listUnmarked(refusal error, cfg packages.Config, patterns []string) []*packages.Package {
	dir := unmarkedVendor.FindStringSubmatch(refusal.Error())
	if dir == nil {
		return nil
	}
	name := filepath.Join(dir[1], "go.mod")
	text, err := os.ReadFile(name)
	declared := goDirective.FindSubmatch(text)
	if err != nil || declared == nil {
		return nil
	}
	cfg.Overlay = map[string][]byte{name: goDirective.ReplaceAll(text, []byte("go 1.13"))}
	cfg.BuildFlags = append(slices.Clip(cfg.BuildFlags), "-mod=vendor")
	roots, err := packages.Load(&cfg, patterns...)
	if err != nil {
		return nil
	}
	for p := range packages.Postorder(roots) {
		if p.Module != nil && p.Module.Main {
			p.Module.GoVersion = string(declared[1])
		}
	}
	return roots
}
