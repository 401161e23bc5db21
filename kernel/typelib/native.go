//go:build !cordon

package typelib

import (
	"reflect"

	"github.com/cordon/cordon/kernel/internal/exposed"
)

func accessors() exposed.Accessors { return &exposed.Native }

func typeName(v any) string { return reflect.TypeOf(v).String() }

func descriptions() []exposed.Type { return accessors().Types() }
