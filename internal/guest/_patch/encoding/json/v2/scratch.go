//go:build goexperiment.jsonv2

package json

import "reflect"

// keySetType returns a type of set that can hold the keys of any map.
func keySetType(_, _ reflect.Type) reflect.Type { return reflect.TypeFor[map[any]struct{}]() }

// A scratch passes for a slice in which each element is looked up once.
type scratch struct{ elem reflect.Type }

func makeScratch(elem reflect.Type, _, _ int) scratch { return scratch{elem} }

func (s scratch) Index(int) reflect.Value { return reflect.New(s.elem).Elem() }
