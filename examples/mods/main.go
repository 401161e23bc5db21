// Mods runs a game whose plugins work together: they change one hit in turn,
// hear only their own room, and call each other.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"runtime"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/examples/mods/realm"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

type game struct{}

func (game) Announce(ctx context.Context, text string) {
	fmt.Printf("  %s announces %q\n", cordon.HostCallFrom(ctx).Plugin().Name(), text)
}

func run(ctx context.Context) error {
	data := store.New(store.Memory())
	defer data.Close()
	host, err := cordon.NewHost(cordon.WithBindings(realm.GameBindings(game{})...), cordon.WithBindings(data.Bindings()...))
	if err != nil {
		return err
	}
	defer host.Close()

	const state = cordon.HostStateRead | cordon.HostStateWrite
	policy := cordon.NewPolicy().Grant("realm.*", state).Grant("bank.*", state).Grant("store.*", state)
	server, err := cordon.NewServer(host, policy, cordon.WithTopics(realm.Topics()...), cordon.WithServices(realm.Services()...))
	if err != nil {
		return err
	}
	for _, scene := range []func(context.Context, *cordon.Server) error{fight, talk, trade} {
		if err := scene(ctx, server); err != nil {
			return err
		}
	}
	return server.Shutdown(ctx)
}

// fight passes hits through a guard, a critical hit and armor, in that order.
func fight(ctx context.Context, server *cordon.Server) error {
	fmt.Println("hooks that compose")
	if err := errors.Join(
		install(ctx, server, "guard", "guard", cordon.WithRank(2), cordon.WithRequired(true)),
		install(ctx, server, "critical", "critical", cordon.WithRank(1)),
		install(ctx, server, "armor", "armor"),
	); err != nil {
		return err
	}
	for _, target := range []string{"knight", "knight", "merchant"} {
		fmt.Printf("  the troll swings at the %s for 20\n", target)
		hit, passage, err := realm.ChainHit(ctx, server, realm.Hit{Attacker: "troll", Target: target, Points: 20})
		if errors.Is(err, cordon.ErrServerVetoed) {
			fmt.Printf("    %s vetoes: %s\n", passage.VetoedBy, passage.Reason)
			continue
		} else if err != nil {
			return err
		}
		for _, edit := range passage.Edits {
			fmt.Printf("    %s changes %v: %d becomes %d\n", edit.Plugin, edit.Fields, edit.Before.Points, edit.After.Points)
		}
		fmt.Printf("    it lands for %d\n", hit.Points)
	}
	return nil
}

// talk gives each of two rooms a herald, and has a player speak in each.
func talk(ctx context.Context, server *cordon.Server) error {
	fmt.Println("rooms that do not hear each other")
	rooms := []string{"tavern", "dungeon"}
	for _, room := range rooms {
		if err := install(ctx, server, room+"-herald", "herald", cordon.WithScopes(room)); err != nil {
			return err
		}
	}
	for i, chat := range []realm.Chat{{Player: "bard", Text: "another round"}, {Player: "thief", Text: "the key is mine"}} {
		delivery, err := realm.PublishChat(ctx, server, chat, cordon.InScope(rooms[i]))
		if err != nil {
			return err
		}
		fmt.Printf("  in the %s, %d of %d heralds heard the %s\n", rooms[i], delivery.Handled, len(rooms), chat.Player)
	}
	return nil
}

// trade has the shop call the economy, which is replaced while the shop sells arrows.
func trade(ctx context.Context, server *cordon.Server) error {
	fmt.Println("calls between mods")
	fmt.Println("  the shop alone:", cordon.CodeOf(install(ctx, server, "shop", "shop")))
	if err := errors.Join(install(ctx, server, "economy", "economy", realm.ProvideBank()), install(ctx, server, "shop", "shop")); err != nil {
		return err
	}
	shop, err := realm.NewShopClient(server.Plugin("shop"))
	if err != nil {
		return err
	}
	next, err := build(ctx, "economy2")
	if err != nil {
		return err
	}

	const arrows = 500
	upgraded := make(chan error, 1)
	var answer string
	for i := range arrows {
		if i == arrows/10 {
			go func() { upgraded <- server.Install(ctx, "economy", next) }()
		}
		if answer, err = shop.Buy(ctx, "archer", "arrow"); err != nil {
			return err
		}
	}
	if err := <-upgraded; err != nil {
		return err
	}
	status, _ := server.Plugin("economy").Status()
	fmt.Printf("  %d arrows, while the economy went to version %d: %s\n", arrows, status.Version, answer)
	for range 2 {
		if answer, err = shop.Buy(ctx, "archer", "sword"); err != nil {
			return err
		}
		fmt.Println("  a sword:", answer)
	}
	return nil
}

func install(ctx context.Context, server *cordon.Server, name, plugin string, opts ...cordon.InstallOption) error {
	pkg, err := build(ctx, plugin)
	if err != nil {
		return err
	}
	return server.Install(ctx, name, pkg, opts...)
}

// build compiles a plugin that lies beside this file. A real host would read the
// .cordon files that their authors built, and need no Go toolchain.
func build(ctx context.Context, plugin string) ([]byte, error) {
	_, file, _, _ := runtime.Caller(0)
	return compiler.Build(ctx, filepath.Join(filepath.Dir(file), "plugins", plugin))
}
