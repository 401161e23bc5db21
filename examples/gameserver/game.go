package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/examples/gameserver/world"
)

const players = 200

// A game implements world.World. Several plugins may call it at once.
type game struct {
	wounds                 [players]atomic.Int64
	hits, failedHits       atomic.Int64
	chats, flagged, healed atomic.Int64
}

func (*game) Players() int { return players }

// A plugin may name any player. If there is none, the panic fails that plugin's call and no more.
func (g *game) Health(player int) int   { return max(0, 100-int(g.wounds[player].Load())) }
func (g *game) Heal(player, points int) { g.wounds[player].Add(-int64(points)) }
func (g *game) Flag(int, string)        { g.flagged.Add(1) }

// play runs the world until stop is called, which returns the game's own errors.
func (g *game) play(ctx context.Context, server *cordon.Server, healer *world.TickerClient) (stop func() error) {
	var wg sync.WaitGroup
	var failure atomic.Pointer[error]
	done := make(chan struct{})
	every := func(period time.Duration, step func(n int) error) {
		wg.Go(func() {
			ticker := time.NewTicker(period)
			defer ticker.Stop()
			for n := 0; ; n++ {
				if err := step(n); err != nil {
					failure.Store(&err)
					return
				}
				select {
				case <-done:
					return
				case <-ticker.C:
				}
			}
		})
	}
	for range 4 {
		every(time.Millisecond, func(n int) error {
			return g.hit(ctx, server, world.Damage{Player: n % players, Points: 8, Fire: n%3 == 0})
		})
	}
	every(10*time.Millisecond, func(n int) error {
		lines := []string{"hello", "buy gold here", "good game", "how do I cheat"}
		g.chats.Add(1)
		_, err := world.PublishChat(ctx, server, world.Chat{Player: n % players, Text: lines[n%len(lines)]})
		return err
	})
	every(20*time.Millisecond, func(int) error {
		healed, err := healer.Tick(ctx)
		g.healed.Add(int64(healed))
		return err
	})
	return sync.OnceValue(func() error {
		close(done)
		wg.Wait()
		if failure.Load() != nil {
			return *failure.Load()
		}
		return nil
	})
}

func (g *game) hit(ctx context.Context, server *cordon.Server, hit world.Damage) error {
	points, delivery, err := world.AskDamage(ctx, server, hit)
	if err != nil {
		return err
	}
	if delivery.AnsweredBy == "" {
		points = hit.Points
	}
	g.wounds[hit.Player].Add(int64(points))
	g.hits.Add(1)
	g.failedHits.Add(int64(len(delivery.Failures)))
	return nil
}
