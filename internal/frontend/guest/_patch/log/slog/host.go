package slog

import (
	"context"
	"encoding"
	"fmt"
	loginternal "log/internal"
	"runtime"
	"slices"
	"time"
)

func init() { defaultLogger.Store(&Logger{handler: newDefaultHandler()}) }

// clock is set only by code that makes a logger of its own, so a kernel that
// uses just the default one does not need the capability time.now.
var clock func() time.Time

func New(h Handler) *Logger {
	if h == nil {
		panic("nil Handler")
	}
	clock = time.Now
	return &Logger{handler: h}
}

// record begins one for the caller of a function such as Info. The host stamps its own.
func (l *Logger) record(level Level, msg string) Record {
	if _, toHost := l.handler.(*defaultHandler); toHost {
		return NewRecord(time.Time{}, level, msg, 0)
	}
	pc := make([]uintptr, 1)
	runtime.Callers(4, pc)
	return NewRecord(clock(), level, msg, pc[0])
}

func orBackground(ctx context.Context) context.Context {
	if ctx == nil {
		return context.Background()
	}
	return ctx
}

func (l *Logger) log(ctx context.Context, level Level, msg string, args ...any) {
	if l.Enabled(ctx, level) {
		r := l.record(level, msg)
		r.Add(args...)
		l.handler.Handle(orBackground(ctx), r)
	}
}

func (l *Logger) logAttrs(ctx context.Context, level Level, msg string, attrs ...Attr) {
	if l.Enabled(ctx, level) {
		r := l.record(level, msg)
		r.AddAttrs(attrs...)
		l.handler.Handle(orBackground(ctx), r)
	}
}

var (
	granted      Level
	grantedKnown bool
	levelChosen  bool // by the plugin, which can only raise the grant's
)

func SetLogLoggerLevel(level Level) Level {
	old := logLoggerLevel.Level()
	logLoggerLevel.Set(level)
	levelChosen = true
	return old
}

// A defaultHandler writes to the host. Each WithGroup makes one inside another.
type defaultHandler struct {
	outer *defaultHandler
	group string
	attrs []loginternal.Attr
}

func newDefaultHandler() *defaultHandler { return new(defaultHandler) }

func (*defaultHandler) Enabled(_ context.Context, level Level) bool {
	if !grantedKnown {
		granted, grantedKnown = Level(loginternal.LowestLevel()), true
	}
	return level >= granted && (!levelChosen || level >= logLoggerLevel.Level())
}

func (h *defaultHandler) WithGroup(name string) Handler {
	return &defaultHandler{outer: h, group: name}
}

func (h *defaultHandler) WithAttrs(as []Attr) Handler {
	return &defaultHandler{h.outer, h.group, appendCrossing(slices.Clip(h.attrs), as...)}
}

func (h *defaultHandler) Handle(_ context.Context, r Record) error {
	attrs := slices.Clip(h.attrs)
	r.Attrs(func(a Attr) bool {
		attrs = appendCrossing(attrs, a)
		return true
	})
	for ; h.outer != nil; h = h.outer {
		attrs = append(slices.Clip(h.outer.attrs), loginternal.Attr{Key: h.group, Kind: int(KindGroup), Group: attrs})
	}
	loginternal.Write(int(r.Level), r.Message, attrs)
	return nil
}

// appendCrossing resolves attributes, and turns into text those that are not numbers or groups.
func appendCrossing(out []loginternal.Attr, as ...Attr) []loginternal.Attr {
	for _, a := range as {
		if a.Value = a.Value.Resolve(); a.isEmpty() {
			continue
		}
		c := loginternal.Attr{Key: a.Key, Kind: int(a.Value.Kind()), Bits: a.Value.num}
		switch v := a.Value; v.Kind() {
		case KindGroup:
			c.Group = appendCrossing(nil, v.group()...)
		case KindString:
			c.Text = v.str()
		case KindTime:
			c.Text = v.time().Format(time.RFC3339Nano)
		case KindAny:
			c.Text = textOf(v.Any())
		}
		out = append(out, c)
	}
	return out
}

// textOf falls back on fmt, which also copes with a method that panics.
func textOf(v any) (text string) {
	defer func() {
		if recover() != nil {
			text = fmt.Sprintf("%+v", v)
		}
	}()
	switch v := v.(type) {
	case []byte:
		return string(v)
	case encoding.TextMarshaler:
		if data, err := v.MarshalText(); err == nil {
			return string(data)
		}
	}
	return fmt.Sprintf("%+v", v)
}
