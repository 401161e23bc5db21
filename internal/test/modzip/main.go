// Modzip publishes one version of a module in a directory that can serve as a
// GOPROXY. The release check uses it.
//
// Usage:
//
//	modzip PROXY VERSION MODULE-DIR
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: modzip PROXY VERSION MODULE-DIR")
	}
	if err := publish(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal("modzip: ", err)
	}
}

func publish(proxy, version, dir string) error {
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return err
	}
	m := module.Version{Path: modfile.ModulePath(goMod), Version: version}
	var archive bytes.Buffer
	if err := zip.CreateFromDir(&archive, m, dir); err != nil {
		return err
	}
	escaped, err := module.EscapePath(m.Path)
	if err != nil {
		return err
	}
	home := filepath.Join(proxy, escaped, "@v")
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(home, name), data, 0o666) }
	return errors.Join(
		os.MkdirAll(home, 0o777),
		write("list", fmt.Appendln(nil, version)),
		write(version+".info", fmt.Appendf(nil, `{"Version": %q}`, version)),
		write(version+".mod", goMod),
		write(version+".zip", archive.Bytes()),
	)
}
