// Merging structs and maps.
package main

import (
	"fmt"

	"dario.cat/mergo"
)

type config struct {
	Name   string
	Ports  []int
	Labels map[string]string
	Limits *struct{ CPU, Memory int }
}

func main() {
	c := config{Ports: []int{80}, Labels: map[string]string{"a": "1"}}
	defaults := config{"web", []int{443}, map[string]string{"b": "2"}, &struct{ CPU, Memory int }{1, 2}}
	fmt.Println(mergo.Merge(&c, defaults, mergo.WithAppendSlice), c.Name, c.Ports, c.Labels, *c.Limits)
	fmt.Println(mergo.Map(&c, map[string]any{"name": "api"}, mergo.WithOverride), c.Name)
}
