package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cordon/cordon/compiler"
)

// variants is how many packages are made of the JSON plugin. They differ, so no cache takes one for another.
const variants = 9

func variantFile(bin string, i int) string {
	return filepath.Join(bin, fmt.Sprintf("json-%d.cordon", i))
}

// buildVariants builds copies of the JSON plugin, each with one more export that returns its number.
func (s *suite) buildVariants() error {
	module := filepath.Join(s.bin, "variants")
	if err := os.CopyFS(module, os.DirFS(pluginNamed("json").dir)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(module, "go.mod"), []byte("module variant\n\ngo 1.26\n"), 0o600); err != nil {
		return err
	}
	for i := range variants {
		source := fmt.Appendf(nil, "package json\n\nfunc Variant(int) int { return %d }\n", i)
		if err := os.WriteFile(filepath.Join(module, "variant.go"), source, 0o600); err != nil {
			return err
		}
		pkg, err := compiler.Build(context.Background(), module)
		if err != nil {
			return err
		}
		if err := os.WriteFile(variantFile(s.bin, i), pkg, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// measureDistinct loads the variants into one host, and gets a result from an instance of each.
// The first is not counted, since it pays for whatever a process sets up once.
func measureDistinct(ctx context.Context, j job) ([]figure, error) {
	host, err := newHost(j)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	guests, sizes := make([]guest, variants), make([]float64, variants)
	for i := range guests {
		pkg, err := os.ReadFile(variantFile(j.Bin, i))
		if err != nil {
			return nil, err
		}
		newGuest, err := loadCordon(ctx, host, j.Program, pkg)
		if err != nil {
			return nil, err
		}
		if guests[i], err = startGuest(ctx, newGuest, j.Program); err != nil {
			return nil, err
		}
		if sizes[i], err = residentMemory(); err != nil {
			return nil, err
		}
	}
	for i, g := range guests {
		got, err := g.Call("Variant", 0)
		if err != nil {
			return nil, err
		}
		if got != i {
			return nil, fmt.Errorf("variant %d gives %d", i, got)
		}
	}
	return []figure{{j.Program, residentPlugin, (sizes[variants-1] - sizes[0]) / (variants - 1)}}, nil
}

func (r *report) distinct() {
	r.table("One more plugin", "A host's growth for each different plugin with JSON and regexp, once an instance of it has given a result.",
		"Peer", "Resident memory")
	for _, peer := range cordons {
		r.row(peer, fmtSize(r.get(peer, "json", residentPlugin)))
	}
}
