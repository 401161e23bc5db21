// Package plugin logs.
package plugin

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"strings"
	"time"
)

type secret string

func (secret) LogValue() slog.Value { return slog.StringValue("hidden") }

func Log(ctx context.Context) {
	log.Printf("%d apples", 3)
	log.SetPrefix("p: ")
	log.SetFlags(log.LstdFlags | log.Lshortfile)
	log.Println("one\nlevel=ERROR \x1b[2J")
	slog.Debug("detail")
	slog.Warn("kinds", "n", -1, "u", uint(2), "f", 0.5, "ok", true, "d", time.Second, "t", time.Unix(0, 0).UTC(),
		"err", errors.New("no"), "s", secret("x"), "v", struct{ A int }{1}, slog.Group("g", "plugin", "other"), slog.Group("empty"))
	slog.With("a", 1).WithGroup("g").With("b", 2).ErrorContext(ctx, "nested", "c", 3)
	slog.LogAttrs(ctx, 100, "loud", slog.String("plugin", "other"))
}

func Flood() {
	for {
		slog.Info("", "text", strings.Repeat("x", 100))
	}
}

func Fatal() {
	defer log.Print("deferred")
	log.Fatalf("cannot %s", "go on")
}

func Attr(key string) {
	slog.Info("real", key, 12, slog.Group("g", key, 13))
}
