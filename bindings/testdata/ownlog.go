// This program logs to writers of its own, where the text must be Go's.
package main

import (
	"fmt"
	"log"
	"log/slog"
	"os"
	"path"
	"strings"
)

func main() {
	log.New(os.Stdout, "a ", log.Lshortfile|log.Lmsgprefix).Printf("%d", 1)
	var stamped strings.Builder
	log.New(&stamped, "", log.LstdFlags).Print("x")
	fmt.Println(stamped.Len(), stamped.String()[:2], log.Flags())

	log.SetOutput(os.Stdout)
	log.SetFlags(log.Lshortfile)
	slog.With("a", 1).WithGroup("g").With("b", "c d").WithGroup("none").Info("through log")
	slog.Debug("dropped")

	options := &slog.HandlerOptions{AddSource: true, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if source, ok := a.Value.Any().(*slog.Source); ok {
			return slog.String(a.Key, fmt.Sprint(path.Base(source.File), ":", source.Line))
		} else if a.Key == slog.TimeKey {
			return slog.Bool("timed", a.Value.Time().Year() > 2000)
		}
		return a
	}}
	for _, h := range []slog.Handler{slog.NewTextHandler(os.Stdout, options), slog.NewJSONHandler(os.Stdout, options)} {
		slog.SetDefault(slog.New(h).With("k", "v w"))
		slog.Info("hello", slog.Group("g", "n", 1, slog.Group("none")), "list", []int{1, 2}, "odd")
		slog.Default().LogAttrs(nil, slog.LevelWarn, "attrs", slog.Any("b", []byte("x")))
		slog.Debug("dropped")
		log.Print("through slog")
	}
	fmt.Println(slog.StringValue("a").Equal(slog.AnyValue("a")), slog.GroupValue(slog.Int("a", 1)).String())
}
