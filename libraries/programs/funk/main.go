// Functional helpers that make their result types as they run.
package main

import (
	"fmt"

	"github.com/fatih/structs"
	"github.com/mitchellh/copystructure"
	"github.com/mitchellh/hashstructure/v2"
	"github.com/thoas/go-funk"
)

type item struct {
	ID   int
	Name string
	Tags map[string][2]bool
}

func main() {
	items := []item{{1, "a", map[string][2]bool{"x": {true}}}, {2, "b", nil}, {3, "c", nil}}
	fmt.Println(funk.Chunk(items, 2), funk.ToMap(items, "ID"), funk.Get(items, "Name"))
	fmt.Printf("%#v\n", funk.Map(items, func(i item) (uint8, []string) { return uint8(i.ID), []string{i.Name} }))
	fmt.Println(structs.Map(items[0]))
	fmt.Println(copystructure.Copy(items))
	fmt.Println(hashstructure.Hash(items, hashstructure.FormatV2, nil))
}
