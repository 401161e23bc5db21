package dirsource_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/dirsource"
)

// A package that appears in the directory is installed, and is uninstalled when it goes.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "plugins")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	pkg, err := compiler.Build(ctx, "testdata/plugin.go")
	if err != nil {
		log.Fatal(err)
	}
	file := filepath.Join(dir, "double.cordon")
	if err := os.WriteFile(file, pkg, 0o600); err != nil {
		log.Fatal(err)
	}

	host, err := cordon.NewHost()
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	notices := make(chan cordon.NoticeKind, 8)
	server, err := cordon.NewServer(host, cordon.NewPolicy(),
		cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) { notices <- n.Kind }}))
	if err != nil {
		log.Fatal(err)
	}
	followed := make(chan struct{})
	defer func() {
		_ = server.Shutdown(ctx) // which ends Follow
		<-followed               // before the directory goes
	}()
	go func() {
		defer close(followed)
		if err := server.Follow(ctx, dirsource.New(dir)); err != nil {
			log.Fatal(err)
		}
	}()

	fmt.Println(<-notices)
	fmt.Println(server.Plugin("double").Call(ctx, "Double", 21))
	if err := os.Remove(file); err != nil {
		log.Fatal(err)
	}
	fmt.Println(<-notices)
	// Output:
	// installed
	// [42] <nil>
	// uninstalled
}
