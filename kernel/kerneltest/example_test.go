package kerneltest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/kernel/kerneltest"
)

// A contract, with a service and an event.

//cordon:service
type World interface {
	//cordon:capability world.mute HostStateWrite
	Mute(player int)
}

//cordon:event world.chat.read
type Chat struct {
	Player int
	Text   string
}

// A plugin, with settings and an extension that has a start hook and a handler.

type Settings struct{ Banned string }

func (s Settings) Validate() error {
	if s.Banned == "" {
		return errors.New("no word is banned")
	}
	return nil
}

//cordon:settings
var Config = Settings{Banned: "cheat"}

//cordon:extension filter
type Filter struct {
	World World
	seen  map[int]int
}

//cordon:start
func (f *Filter) Open() { f.seen = map[int]int{} }

//cordon:on
func (f *Filter) OnChat(e Chat) {
	if f.seen[e.Player]++; strings.Contains(e.Text, Config.Banned) {
		f.World.Mute(e.Player)
	}
}

// A fake.
type printingWorld struct{}

func (printingWorld) Mute(player int) { fmt.Println("muted", player) }

func ExampleExtension() {
	ctx := kerneltest.WithService[World](context.Background(), printingWorld{})
	filter := kerneltest.Extension[Filter](ctx)
	filter.Open()
	filter.OnChat(Chat{Player: 1, Text: "hello"})
	filter.OnChat(Chat{Player: 2, Text: "try this cheat"})
	// Output: muted 2
}

func ExampleWithService() {
	ctx := kerneltest.WithService[World](context.Background(), printingWorld{})
	kernel.Host[World](ctx).Mute(7)
	// Output: muted 7
}

// test stands for a *testing.T, which an example has not.
type test struct{ end func() }

func (t *test) Cleanup(f func()) { t.end = f }

func ExampleConfigure() {
	t := new(test)
	err := kerneltest.Configure(t, &Config, Settings{})
	fmt.Println(Config.Banned, err)
	err = kerneltest.Configure(t, &Config, Settings{Banned: "gold"})
	fmt.Println(Config.Banned, err)
	t.end()
	fmt.Println(Config.Banned)
	// Output:
	// cheat no word is banned
	// gold <nil>
	// cheat
}
