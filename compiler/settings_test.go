package compiler_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
)

func writeModule(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTags(t *testing.T) {
	dir := writeModule(t, map[string]string{
		"go.mod":  "module p\n\ngo 1.26\n",
		"dev.go":  "//go:build !prod\n\npackage p\n\nfunc Development() {}\n",
		"prod.go": "//go:build prod && cordon\n\npackage p\n\nfunc Production() {}\n",
	})
	for _, c := range []struct {
		goflags string
		option  compiler.Option
		want    string
	}{
		{"", compiler.Option{}, "Development"},
		{"", compiler.WithTags("other", "prod"), "Production"},
		{"-tags=prod", compiler.Option{}, "Production"},
		{"'--tags=other prod'", compiler.Option{}, "Production"},
		{"-tags=prod -tags=other", compiler.Option{}, "Development"},
		{"-tags=prod", compiler.WithTags(), "Development"},
	} {
		t.Setenv("GOFLAGS", c.goflags)
		if data, err := compiler.Build(t.Context(), dir, c.option); err != nil || !bytes.Contains(data, []byte(c.want)) {
			t.Errorf("with GOFLAGS=%s, the package lacks %s: %v", c.goflags, c.want, err)
		}
	}
}

func TestSettingsOfTheGoCommand(t *testing.T) {
	dir := writeModule(t, map[string]string{"go.mod": "module p\n\ngo 1.26\n", "p.go": "package p\n\nfunc F() {}\n"})
	t.Setenv("GOENV", filepath.Join(dir, "env"))
	for setting, refused := range map[string]string{
		"GOFLAGS=-overlay=o.json":                      "-overlay",
		"GOFLAGS=-ldflags=-X=p.v=1":                    "-ldflags=-X",
		"GOFLAGS=-trimpath '-ldflags=all=-s -X p.v=1'": "-ldflags=-X",
		"GOFLAGS=-gcflags=-lang=go1.21":                "-gcflags=-lang",
		"GOFLAGS=--toolexec=rewrite":                   "-toolexec",
		"GOFLAGS=-race":                                "-race",
		"GOEXPERIMENT=arenas":                          "arenas",
		"GOFIPS140=latest":                             "latest",

		"GOFLAGS=-trimpath -race=false -count=1 -mod=mod '-ldflags=-s -w' '-gcflags=all=-N -l'": "",
		"GOEXPERIMENT=nodwarf5": "",
	} {
		variable, value, _ := strings.Cut(setting, "=")
		for _, written := range []bool{false, true} {
			t.Run(setting, func(t *testing.T) {
				file := ""
				if written { // as by go env -w
					file, value = setting+"\n", ""
				}
				t.Setenv(variable, value)
				if err := os.WriteFile(os.Getenv("GOENV"), []byte(file), 0o644); err != nil {
					t.Fatal(err)
				}
				for _, target := range []string{dir, filepath.Join(dir, "p.go")} {
					_, err := compiler.Build(t.Context(), target)
					if refused == "" && err != nil {
						t.Error(err)
					} else if refused != "" && (!errors.Is(err, cordon.ErrBuildToolchain) || !strings.Contains(err.Error(), variable+" has "+refused)) {
						t.Errorf("got %v, want a refusal of %s", err, refused)
					}
				}
			})
		}
	}
}

func TestGodebugRefusals(t *testing.T) {
	for directive, want := range map[string]string{"fips140=on": "FIPS 140 mode", "nosuch=1": "no GODEBUG setting nosuch"} {
		dir := writeModule(t, map[string]string{"main.go": "//go:debug " + directive + "\n\npackage main\n\nfunc main() {}\n"})
		_, err := compiler.Build(t.Context(), filepath.Join(dir, "main.go"))
		if err == nil || !strings.Contains(err.Error(), "main.go:1") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s with its position", directive, err, want)
		}
	}
}
