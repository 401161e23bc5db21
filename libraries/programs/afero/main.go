package main

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/afero"
)

func main() {
	mem := afero.NewMemMapFs()
	fmt.Println(mem.MkdirAll("/etc/app", 0o755), afero.WriteFile(mem, "/etc/app/a.conf", []byte("one"), 0o644))
	layered := afero.NewCopyOnWriteFs(afero.NewReadOnlyFs(mem), afero.NewMemMapFs())
	fmt.Println(afero.WriteFile(layered, "/etc/app/b.conf", []byte("two"), 0o644))
	afero.Walk(layered, "/etc", func(path string, info fs.FileInfo, err error) error {
		fmt.Println(path, info.IsDir(), err)
		return nil
	})
	_, err := afero.ReadFile(afero.NewOsFs(), "/no-such-directory/a.conf")
	fmt.Println(err, os.IsNotExist(err))
}
