package servertest

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/test/servertest/guild"
)

func tagged(name string, tags ...string) func() []byte {
	return building(name, compiler.WithTags(tags...))
}

var (
	mod, oldMod                         = building("mod"), building("oldmod")
	bank, oldBank, overlapBank          = building("bank"), building("oldbank"), tagged("bank", "overlap")
	shop, fullShop, overlapShop         = building("shop"), tagged("shop", "all"), tagged("shop", "all", "overlap")
	insuringShop, ledgerShop, borrowing = tagged("shop", "insure"), tagged("shop", "ledger"), tagged("bank", "borrow")
	pollingShop                         = tagged("shop", "poll")

	guildOptions = []cordon.ServerOption{cordon.WithTopics(guild.Topics()...), cordon.WithServices(guild.Services()...)}
	provides     = guild.ProvideBank()
)

func newGuild(t testing.TB, opts ...cordon.ServerOption) *rig {
	return newRig(t, append(opts, guildOptions...)...)
}

// guildBubble is bubble for a server that knows the guild. It first builds the packages that the test needs.
func guildBubble(t *testing.T, test func(*testing.T, *rig), packages ...func() []byte) {
	for _, build := range packages {
		build()
	}
	synctest.Test(t, func(t *testing.T) { test(t, newGuild(t)) })
}

// add installs a package, and forgets the log so far.
func (r *rig) add(name string, pkg func() []byte, opts ...cordon.InstallOption) {
	r.t.Helper()
	check(r.t, r.Install(r.ctx, name, pkg(), opts...))
	r.take()
}

// say returns the first result of a call as text, or its error's code.
func (r *rig) say(name, export string, args ...any) string {
	results, err := r.Plugin(name).Call(r.ctx, export, args...)
	if err != nil {
		return "error " + string(cordon.CodeOf(err))
	}
	return fmt.Sprint(results[0])
}

// saying begins a call, and lets it run until it blocks.
func (r *rig) saying(name, export string, args ...any) (result func() string) {
	done := make(chan string, 1)
	go func() { done <- r.say(name, export, args...) }()
	synctest.Wait()
	return func() string { return <-done }
}

func failures(all []cordon.DeliveryFailure) (list []string) {
	for _, f := range all {
		list = append(list, f.Plugin+":"+string(cordon.CodeOf(f.Err)))
	}
	return list
}
