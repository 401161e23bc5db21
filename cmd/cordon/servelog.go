package main

import (
	"context"
	"io"
	"log/slog"
	"strings"

	"github.com/cordon/cordon"
)

// newServeLog returns a logger that words errors for the command line. It quotes any text that is not plain.
func newServeLog(w io.Writer) *slog.Logger {
	reword := func(_ []string, attr slog.Attr) slog.Attr {
		if err, ok := attr.Value.Any().(error); ok {
			return slog.String(attr.Key, forServe(err).Error())
		}
		return attr
	}
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{ReplaceAttr: reword}))
}

// noticesTo logs each of a server's notices under its kind.
func noticesTo(log *slog.Logger) cordon.Observer {
	return cordon.Observer{Notice: func(n cordon.Notice) {
		level, attrs := slog.LevelInfo, []any{"plugin", n.Status.Name}
		switch n.Kind {
		case cordon.NoticeInstalled, cordon.NoticeReplaced:
			attrs = append(attrs, "version", n.Status.Version, "sha256", n.Status.Hash)
		case cordon.NoticeQuarantined:
			attrs = append(attrs, "until", n.Status.QuarantinedUntil)
		}
		if n.Err != nil {
			level, attrs = slog.LevelWarn, append(attrs, "error", n.Err)
		}
		log.Log(context.Background(), level, string(n.Kind), attrs...)
	}}
}

// A lineLogger makes a record of each line that is written to it, so that none can pass for a record itself.
type lineLogger struct {
	log     *slog.Logger
	level   slog.Level
	message string
}

func (l lineLogger) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			l.log.Log(context.Background(), l.level, l.message, "text", line)
		}
	}
	return len(p), nil
}
