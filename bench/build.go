package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// build times both compilers on a copy of the JSON plugin, as an author meets
// them: the library is in their caches, and the plugin has just been edited.
func (s *suite) build() error {
	const program = "json"
	tool, module := filepath.Join(s.bin, "cordon"), filepath.Join(s.bin, "module")
	if err := execute(exec.Command("go", "build", "-o", tool, "github.com/cordon/cordon/cmd/cordon")); err != nil {
		return err
	}
	for _, dir := range []string{"plugins", "guests"} {
		if err := os.CopyFS(filepath.Join(module, dir, program), os.DirFS(filepath.Join(dir, program))); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(module, "go.mod"), []byte("module github.com/cordon/cordon/bench\n\ngo 1.26\n"), 0o600); err != nil {
		return err
	}
	for range s.rounds + 2 { // the first warms the caches
		edit := fmt.Appendf(nil, "package %s\n\nconst edited = %d\n", program, time.Now().UnixNano())
		if err := os.WriteFile(filepath.Join(module, "plugins", program, "edit.go"), edit, 0o600); err != nil {
			return err
		}
		for peer, cmd := range map[string]*exec.Cmd{
			ours:      exec.Command(tool, "build", "-o", "out.cordon", "./plugins/"+program),
			plainWasm: wasmCommand(program, "out.wasm"),
		} {
			cmd.Dir = module
			start := time.Now()
			if err := execute(cmd); err != nil {
				return err
			}
			s.results.lower(key{peer, program, buildTime}, since(start))
		}
	}
	return nil
}

func (r *report) build() {
	r.table("Building", "The plugin with JSON and regexp after an edit, with warm caches.", "Command", "Time")
	r.row("`cordon build`", fmtTime(r.get(ours, "json", buildTime)))
	r.row("`go build` for wasip1", fmtTime(r.get(plainWasm, "json", buildTime)))
}
