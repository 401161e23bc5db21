//go:build cordon

package typelib

import (
	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/kernel/internal/exposed"
)

// The compiler provides the accessors as it does a service's proxy, but they never reach the host.
func accessors() exposed.Accessors { return kernel.Host[exposed.Accessors](nil) }

func typeName(v any) string { return rt.TypeName(rt.TypeOf(v)) }

var described []exposed.Type

func descriptions() []exposed.Type {
	if described == nil {
		described = accessors().Types()
	}
	return described
}
