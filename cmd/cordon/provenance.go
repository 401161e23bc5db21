package main

import (
	"context"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/cordon/cordon/internal/diag"
)

// A provenance is what the command's executable says of the Cordon that it was built from.
type provenance struct {
	module debug.Module
	// dir held the source. It is empty after -trimpath.
	dir string
}

func ownProvenance() provenance {
	p := provenance{module: ownModule()}
	if _, file, _, ok := runtime.Caller(0); ok && filepath.IsAbs(file) {
		p.dir = filepath.Join(file, "..", "..", "..")
	}
	return p
}

// require returns the files with which a module uses the same Cordon, and a
// sentence that says which that is, or "" for a release.
func (p provenance) require(ctx context.Context, name string) (files fileSet, note string, err error) {
	if version := releasedVersion(p.module); version != "" {
		files, err = requireRelease(ctx, name, version)
		return files, "", err
	}
	if dir := p.checkout(); dir != "" {
		if files, err = requireCheckout(name, dir); err == nil {
			return files, "It uses the checkout of Cordon in " + diag.Escape(dir) + ".", nil
		}
	}
	if version := p.tag(); version != "" {
		if files, err = requireRelease(ctx, name, version); err == nil || ctx.Err() != nil {
			return files, "", err
		}
	}
	files, err = requireCopy(name)
	return files, "It has a copy of Cordon's SDK in " + sdkCopyDir + ", since this command knows no release or checkout.", err
}

// checkout returns a directory that may still hold the source, or "".
func (p provenance) checkout() string {
	switch to := p.module.Replace; {
	case to == nil:
		return p.dir
	case to.Sum != "":
		return "" // a fork in the module cache, which may be cleaned
	case filepath.IsAbs(to.Path):
		return to.Path
	}
	return p.dir
}

// tag returns the version of a build from unchanged, tagged source, or "". A
// commit's pseudo-version is not worth asking for: it may never have been pushed.
func (p provenance) tag() string {
	v := p.module.Version
	if p.module.Replace != nil || !semver.IsValid(v) || semver.Build(v) != "" || module.IsPseudoVersion(v) {
		return ""
	}
	return v
}
