// Package log takes what plugins write with log and log/slog to a logger of the host's.
//
// All of a record is the plugin's, and untrusted, but for its time and the
// attributes plugin and run. A plugin that the host did not name has the
// attribute package, with the name that its author chose, in place of plugin.
//
// Levels above error become error. The keys time, level, msg and source gain an
// underscore, so that no ReplaceAttr takes them for the record's own. Numbers,
// booleans, durations and groups keep their kinds, and other values arrive as text.
// Groups nest 16 deep. A record counts against the output limit as its text, 64
// bytes, and 16 for each attribute.
package log

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/outlet"
)

// Capability is what a policy grants, with the effect [cordon.HostStateWrite].
const Capability = "log.write"

// What a record and an attribute count against the output limit, besides their text.
const (
	recordSize = 64
	attrSize   = 16
)

// maxDepth bounds nested groups.
const maxDepth = 16

// A Grant holds the parameters of [Capability].
type Grant struct {
	// Level is the lowest that is logged: "debug", "info", "warn" or "error" in
	// JSON. The default is info. The host's logger may be stricter.
	Level slog.Level `json:"level,omitempty"`
}

func (g Grant) validate() error {
	if g.Level < slog.LevelDebug || g.Level > slog.LevelError {
		return fmt.Errorf("the level %v is not from debug to error", g.Level)
	}
	return nil
}

// Bindings returns bindings that write to logger, or to [slog.Default] if it is
// nil. A plugin's attributes are in the group attrs, so that none can pass for the host's.
func Bindings(logger *slog.Logger) []cordon.Binding {
	describe := func(id string, cost cordon.Cost, fn any) cordon.Binding {
		return cordon.Binding{
			ID: id, Capability: Capability, Effects: cordon.HostStateWrite, Cost: cost,
			Audit: cordon.AuditSummary, Resource: "log", Validate: Grant.validate, Func: fn,
		}
	}
	return []cordon.Binding{
		describe("cordon.log.level", cordon.Cost{Fixed: 100}, lowestLevel),
		describe("cordon.log.write", cordon.Cost{Fixed: 1000, PerByteIn: 2}, (&sink{logger: logger}).write),
	}
}

// lowestLevel lets a plugin skip making records that would be dropped.
func lowestLevel(ctx context.Context) slog.Level {
	g, _ := cordon.HostCallFrom(ctx).Params().(Grant)
	return g.Level
}

// An attr is a [slog.Attr] as it crosses. A time or an arbitrary value comes as text.
type attr struct {
	Key   string
	Kind  slog.Kind
	Bits  uint64
	Text  string
	Group []attr
}

type sink struct {
	logger *slog.Logger
	outlet outlet.Outlet
}

func (s *sink) write(ctx context.Context, level slog.Level, message string, attrs []attr) {
	// A level above error could mean "fatal" to the host's handler.
	level = min(level, slog.LevelError)
	if level < lowestLevel(ctx) {
		return
	}
	call := cordon.HostCallFrom(ctx)
	nameKey, name := "plugin", ""
	if p := call.Plugin(); p != nil {
		name = diag.Escape(p.Name())
		if !p.Named() {
			nameKey = "package"
		}
	}
	message = diag.Escape(message)
	converted, size := convert(attrs, 0, 0)
	// The charge comes first, so that it does not depend on the host's logger.
	size += int64(recordSize + len(name) + len(message))
	if call.ChargeOutput(size) != nil {
		return
	}
	logger := s.logger
	if logger == nil {
		logger = slog.Default()
	}
	if !logger.Enabled(ctx, level) {
		return
	}
	record := slog.NewRecord(time.Now(), level, message, 0)
	record.AddAttrs(slog.String(nameKey, name), slog.String("run", call.RunID()), slog.GroupAttrs("attrs", converted...))
	deadline, _ := ctx.Deadline()
	s.outlet.Send(outlet.Write{
		Size:     int(size),
		Do:       func() { _ = logger.Handler().Handle(ctx, record) }, // slog's own functions ignore the error too
		Dropped:  func(bytes int) { logger.Warn("the log stalled, and records of plugins were dropped", "bytes", bytes) },
		Deadline: deadline,
	})
}

// safeKey keeps a key from being one of slog's own. Handlers and ReplaceAttr
// functions often know those by name alone, whatever the group, and assume their types.
func safeKey(key string) string {
	switch key {
	case slog.TimeKey, slog.LevelKey, slog.MessageKey, slog.SourceKey:
		return key + "_"
	}
	return diag.Escape(key)
}

// convert also returns the size of the output. A text handler repeats the keys of
// the enclosing groups before each attribute; prefix is their length.
func convert(attrs []attr, depth, prefix int) (out []slog.Attr, size int64) {
	for _, a := range attrs {
		key := safeKey(a.Key)
		size += int64(attrSize + prefix + len(key))
		var v slog.Value
		switch a.Kind {
		case slog.KindBool:
			v = slog.BoolValue(a.Bits != 0)
		case slog.KindInt64:
			v = slog.Int64Value(int64(a.Bits))
		case slog.KindUint64:
			v = slog.Uint64Value(a.Bits)
		case slog.KindFloat64:
			v = slog.Float64Value(math.Float64frombits(a.Bits))
		case slog.KindDuration:
			v = slog.DurationValue(time.Duration(a.Bits))
		case slog.KindGroup:
			v = slog.StringValue("(nested too deeply)")
			if depth < maxDepth {
				members, n := convert(a.Group, depth+1, prefix+len(key)+1)
				v, size = slog.GroupValue(members...), size+n
			}
		default:
			text := diag.Escape(a.Text)
			v, size = slog.StringValue(text), size+int64(len(text))
		}
		out = append(out, slog.Attr{Key: key, Value: v})
	}
	return out, size
}
