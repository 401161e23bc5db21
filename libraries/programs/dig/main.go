// Dependency injection, with parameter structs and groups.
package main

import (
	"fmt"

	"go.uber.org/dig"
)

type (
	config  struct{ name string }
	route   string
	service struct {
		dig.In
		Config *config
		Routes []route `group:"routes"`
		Port   int     `name:"port" optional:"true"`
	}
)

func main() {
	c := dig.New()
	fmt.Println(c.Provide(func() *config { return &config{"demo"} }), c.Provide(func() route { return "/a" }, dig.Group("routes")), c.Provide(func() int { return 80 }, dig.Name("port")))
	fmt.Println(c.Decorate(func(c *config) *config { return &config{c.name + "!"} }))
	fmt.Println(c.Invoke(func(s service) { fmt.Println(s.Config.name, s.Routes, s.Port) }))
	fmt.Println(dig.RootCause(c.Invoke(func(float64) {})))
}
