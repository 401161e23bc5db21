// Package greeter is the plugin of the root package's examples.
package greeter

import (
	"context"

	"github.com/cordon/cordon/kernel"
)

//cordon:service
type Users interface {
	//cordon:id host.users.name
	//cordon:capability users.read HostStateRead Allocates
	Name(id int) (string, error)
}

func Greet(ctx context.Context, id int) string {
	name, err := kernel.Host[Users](ctx).Name(id)
	if err != nil {
		return "Hello, stranger (" + err.Error() + ")"
	}
	return "Hello, " + name
}

// Initial has a bug: it panics if the name is empty.
func Initial(name string) (string, error) {
	if name[0] < 'A' {
		return "", &kernel.Error{Code: "name.invalid", Message: "not a letter"}
	}
	return name[:1], nil
}

func Spin() {
	for {
	}
}
