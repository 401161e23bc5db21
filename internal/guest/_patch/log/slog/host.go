package slog

import (
	"context"
	"encoding"
	"fmt"
	"log"
	loginternal "log/internal"
	"log/slog/internal/buffer"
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
	r := Record{Level: level, Message: msg}
	if _, standard := l.handler.(*defaultHandler); !standard {
		r.Time = clock()
	} else if !redirected() {
		return r
	}
	pc := make([]uintptr, 1)
	runtime.Callers(4, pc)
	r.PC = pc[0]
	return r
}

// redirected reports whether the plugin has given package log another writer.
// The default handler then writes text through that package, as Go's does.
func redirected() bool {
	_, toHost := log.Writer().(loginternal.Host)
	return !toHost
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
	attrs []Attr // resolved
}

func newDefaultHandler() *defaultHandler { return new(defaultHandler) }

func (*defaultHandler) Enabled(_ context.Context, level Level) bool {
	if redirected() {
		return level >= logLoggerLevel.Level()
	}
	if !grantedKnown {
		granted, grantedKnown = Level(loginternal.LowestLevel()), true
	}
	return level >= granted && (!levelChosen || level >= logLoggerLevel.Level())
}

func (h *defaultHandler) WithGroup(name string) Handler {
	return &defaultHandler{outer: h, group: name}
}

func (h *defaultHandler) WithAttrs(as []Attr) Handler {
	attrs := slices.Clip(h.attrs)
	for _, a := range as {
		attrs = append(attrs, Attr{a.Key, a.Value.Resolve()})
	}
	return &defaultHandler{h.outer, h.group, attrs}
}

func (h *defaultHandler) Handle(_ context.Context, r Record) error {
	attrs := slices.AppendSeq(slices.Clip(h.attrs), r.Attrs)
	for ; h.outer != nil; h = h.outer {
		attrs = append(slices.Clip(h.outer.attrs), Attr{h.group, GroupValue(attrs...)})
	}
	if !redirected() {
		loginternal.Write(int(r.Level), r.Message, crossing(attrs))
		return nil
	}
	line := buffer.Buffer(r.Level.String() + " " + r.Message)
	text := new(commonHandler).newHandleState(&line, false, " ")
	defer text.free()
	text.appendAttrs(attrs)
	return loginternal.DefaultOutput(r.PC, line)
}

// crossing resolves attributes, and turns into text those that are not numbers or groups.
func crossing(as []Attr) (out []loginternal.Attr) {
	for _, a := range as {
		a.Value = a.Value.Resolve()
		if a.isEmpty() {
			continue
		}
		c := loginternal.Attr{Key: a.Key, Kind: int(a.Value.Kind()), Bits: a.Value.num}
		switch v := a.Value; v.Kind() {
		case KindGroup:
			c.Group = crossing(v.group())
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
