package main

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/ir"
)

// obtain returns the package that TARGET is, or builds to under some access rules. A file is not yet verified.
func (a *app) obtain(ctx context.Context, target, rules string) ([]byte, error) {
	f, err := os.Open(target)
	if err != nil {
		return nil, fileError("read", target, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, fileError("read", target, err)
	}
	if info.IsDir() || filepath.Ext(target) == ".go" {
		defer collectLate()()
		pkg, err := compiler.Build(ctx, target, compiler.WithRules(rules), compiler.WithWarnings(a.warn), a.tags.compilerOption())
		return pkg, apierr.Inward(err)
	}
	// One byte too many is enough for the decoder to refuse it.
	data, err := io.ReadAll(io.LimitReader(f, ir.MaxPackageSize+1))
	if err != nil {
		return nil, fileError("read", target, err)
	}
	return data, nil
}
