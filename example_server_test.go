package cordon_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/examples/gameserver/world"
)

// game is the host's implementation of world.World.
type game struct{}

func (game) Players() int                 { return 1 }
func (game) Health(int) int               { return 10 }
func (game) Heal(int, int)                {}
func (game) Flag(player int, word string) { fmt.Printf("player %d said %q\n", player, word) }

// gamePlugin builds a plugin of examples/gameserver. A real host reads its package from a file.
func gamePlugin(name string) []byte { return built("../examples/gameserver/plugins/" + name) }

// A server asks its plugins about an event, and replaces one without stopping.
// AskDamage is what "cordon gen" wrote around [cordon.Ask].
func ExampleServer() {
	ctx := context.Background()
	host, err := cordon.NewHost(cordon.WithBindings(world.WorldBindings(game{})...))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().Grant("world.*", cordon.HostStateRead)
	server, err := cordon.NewServer(host, policy, cordon.WithTopics(world.Topics()...),
		cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) { fmt.Println(n.Kind) }}))
	if err != nil {
		log.Fatal(err)
	}

	for _, pkg := range [][]byte{gamePlugin("armor"), []byte("half a download"), gamePlugin("armor2")} {
		if err := server.Install(ctx, "armor", pkg); err != nil {
			fmt.Println(cordon.CodeOf(err))
		}
		points, delivery, err := world.AskDamage(ctx, server, world.Damage{Points: 40, Fire: true})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(delivery.AnsweredBy, "answers", points)
	}
	fmt.Println(server.Shutdown(ctx))
	// Output:
	// installed
	// armor answers 20
	// package.format
	// armor answers 20
	// replaced
	// armor answers 9
	// uninstalled
	// <nil>
}

// Before an upgrade, an operator sees what the new version needs that the old did not.
func ExampleServer_Review() {
	ctx := context.Background()
	host, err := cordon.NewHost()
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().Grant("world.damage.adjust", cordon.HostStateRead)
	server, err := cordon.NewServer(host, policy, cordon.WithTopics(world.Topics()...))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = server.Shutdown(ctx) }()
	if err := server.Install(ctx, "armor", gamePlugin("armor")); err != nil {
		log.Fatal(err)
	}

	review, err := server.Review(ctx, "armor", gamePlugin("armor2"))
	fmt.Println(review.Replaces, review.Capabilities, err)
	// Output: true [world.player.read] <nil>
}

// Settings change between two events. Those that the plugin rejects change nothing.
func ExampleServer_Configure() {
	ctx := context.Background()
	host, err := cordon.NewHost(cordon.WithBindings(world.WorldBindings(game{})...))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().Grant("world.chat.*", cordon.HostStateRead|cordon.HostStateWrite)
	server, err := cordon.NewServer(host, policy, cordon.WithTopics(world.Topics()...))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = server.Shutdown(ctx) }()
	if err := server.Install(ctx, "filter", gamePlugin("filter")); err != nil {
		log.Fatal(err)
	}

	for _, settings := range []string{`{}`, `{"banned": ["gold"]}`, `{"banned": [""]}`} {
		if err := server.Configure(ctx, "filter", []byte(settings)); err != nil {
			fmt.Println(cordon.CodeOf(err))
		}
		if _, err := cordon.Publish(ctx, server, world.Chat{Player: 7, Text: "cheat for gold"}); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// player 7 said "cheat"
	// player 7 said "gold"
	// settings.invalid
	// player 7 said "gold"
}
