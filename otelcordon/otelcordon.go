// Package otelcordon reports what a [cordon.Server] does to OpenTelemetry, as
// spans and metrics:
//
//	observer, err := otelcordon.NewObserver()
//	server, err := cordon.NewServer(host, policy, cordon.WithObserver(observer))
//	gauges, err := otelcordon.RegisterGauges(server)
//	defer gauges.Unregister()
//
// It records the codes of errors and never their text, which a plugin chooses.
// The names that plugins and callers choose make only so many series.
// It is a module of its own, so that other hosts do not depend on OpenTelemetry.
package otelcordon

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/cordon/cordon"
)

const scope = "github.com/cordon/cordon/otelcordon"

const (
	pluginKey  = attribute.Key("cordon.plugin")
	exportKey  = attribute.Key("cordon.export")
	topicKey   = attribute.Key("cordon.topic")
	refusedKey = attribute.Key("cordon.refused")
	noticeKey  = attribute.Key("cordon.notice")
	errorKey   = attribute.Key("error.type")
)

// durationBounds are in seconds. Most calls take microseconds.
var durationBounds = []float64{1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10}

// An Option replaces one of OpenTelemetry's global providers.
type Option struct {
	meters  metric.MeterProvider
	tracers trace.TracerProvider
}

// WithMeterProvider sends metrics to p.
func WithMeterProvider(p metric.MeterProvider) Option { return Option{meters: p} }

// WithTracerProvider sends spans to p.
func WithTracerProvider(p trace.TracerProvider) Option { return Option{tracers: p} }

func providers(opts []Option) (metric.Meter, trace.Tracer) {
	meters, tracers := otel.GetMeterProvider(), otel.GetTracerProvider()
	for _, opt := range opts {
		if opt.meters != nil {
			meters = opt.meters
		}
		if opt.tracers != nil {
			tracers = opt.tracers
		}
	}
	return meters.Meter(scope), tracers.Tracer(scope)
}

type observer struct {
	tracer                                      trace.Tracer
	calls, rejections                           seriesBudget
	duration                                    metric.Float64Histogram
	fuel, hostCalls, allocated, output, notices metric.Int64Counter
}

// NewObserver returns an observer that makes a span of each call, and counts
// what it used. Spans that bindings start from their contexts are its children.
func NewObserver(opts ...Option) (cordon.Observer, error) {
	meter, tracer := providers(opts)
	duration, errs := meter.Float64Histogram("cordon.call.duration", metric.WithUnit("s"),
		metric.WithDescription("The time of calls, their wait in the queue included."), metric.WithExplicitBucketBoundaries(durationBounds...))
	counter := func(name, unit, description string) metric.Int64Counter {
		c, err := meter.Int64Counter(name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = errors.Join(errs, err)
		return c
	}
	o := &observer{
		tracer: tracer, duration: duration,
		fuel:      counter("cordon.fuel", "{fuel}", "The fuel that plugins spent."),
		hostCalls: counter("cordon.host_calls", "{call}", "The calls of bindings."),
		allocated: counter("cordon.allocated", "By", "The memory that plugins allocated."),
		output:    counter("cordon.output", "By", "The console and log output of plugins."),
		notices:   counter("cordon.notices", "{notice}", "Installations, quarantines and other changes to plugins."),
	}
	if errs != nil {
		return cordon.Observer{}, errs
	}
	return cordon.Observer{Notice: o.notice, CallStart: o.start, CallEnd: o.end}, nil
}

func identify(call cordon.CallInfo) []attribute.KeyValue {
	attrs := append(make([]attribute.KeyValue, 0, 5), pluginKey.String(call.Plugin), exportKey.String(call.Export))
	if call.Topic != "" {
		attrs = append(attrs, topicKey.String(call.Topic))
	}
	return attrs
}

func (o *observer) start(ctx context.Context, call cordon.CallInfo) context.Context {
	call.Export = exportLabel(call.Export)
	ctx, _ = o.tracer.Start(ctx, "cordon "+call.Export, trace.WithAttributes(identify(call)...))
	return ctx
}

func (o *observer) end(ctx context.Context, call cordon.CallInfo, result cordon.CallReport) {
	var outcome []attribute.KeyValue
	span, used := trace.SpanFromContext(ctx), result.Usage
	code := cordon.CodeOf(result.Err)
	if result.Err != nil {
		outcome = []attribute.KeyValue{errorKey.String(string(code)), refusedKey.Bool(result.Refused)}
		span.SetStatus(codes.Error, string(code))
	}
	call.Export = exportLabel(call.Export)
	if code == cordon.ErrCallExport {
		call.Export = unknown
		span.SetName("cordon " + unknown)
	}
	if span.IsRecording() {
		span.SetAttributes(append(outcome,
			attribute.Int64("cordon.fuel", used.Fuel), attribute.Int64("cordon.host_calls", used.HostCalls),
			attribute.Int64("cordon.memory", used.Memory), attribute.Float64("cordon.waited", result.Waited.Seconds()))...)
	}
	span.End()

	if !call.Lifecycle {
		if call.Export != unknown && !o.calls.admit(call.Plugin, series{call.Export, call.Topic, code, result.Refused}) {
			call.Export, call.Topic = other, ""
		}
		o.duration.Record(ctx, result.Elapsed.Seconds(), metric.WithAttributes(append(identify(call), outcome...)...))
	}
	plugin := metric.WithAttributes(pluginKey.String(call.Plugin))
	o.fuel.Add(ctx, used.Fuel, plugin)
	o.hostCalls.Add(ctx, used.HostCalls, plugin)
	o.allocated.Add(ctx, used.Allocated, plugin)
	o.output.Add(ctx, used.Output, plugin)
}

func (o *observer) notice(n cordon.Notice) {
	name := n.Status.Name
	// A source can offer any name, and most that are rejected are never installed.
	if n.Kind == cordon.NoticeRejected && n.Status.Version == 0 && (len(name) > maxLabel || !o.rejections.admit("", series{name: name})) {
		name = other
	}
	o.notices.Add(context.Background(), 1, metric.WithAttributes(pluginKey.String(name), noticeKey.String(string(n.Kind))))
}

// RegisterGauges reports the present state of each of a server's plugins whenever metrics are collected.
func RegisterGauges(server *cordon.Server, opts ...Option) (metric.Registration, error) {
	gauges := []struct {
		name, unit, description string
		read                    func(*cordon.PluginStatus) int64
	}{
		{"cordon.memory", "By", "The memory of a plugin's instances.", func(p *cordon.PluginStatus) int64 { return p.Usage.Memory }},
		{"cordon.instances", "{instance}", "A plugin's instances.", func(p *cordon.PluginStatus) int64 { return int64(p.Instances) }},
		{"cordon.calls.running", "{call}", "The calls that are running.", func(p *cordon.PluginStatus) int64 { return int64(p.Running) }},
		{"cordon.calls.queued", "{call}", "The calls that are waiting.", func(p *cordon.PluginStatus) int64 { return int64(p.Queued) }},
		{"cordon.quarantined", "{plugin}", "1 if a plugin is in quarantine.", func(p *cordon.PluginStatus) int64 {
			if p.QuarantinedUntil.IsZero() {
				return 0
			}
			return 1
		}},
	}
	meter, _ := providers(opts)
	var instruments []metric.Observable
	for _, g := range gauges {
		instrument, err := meter.Int64ObservableGauge(g.name, metric.WithUnit(g.unit), metric.WithDescription(g.description))
		if err != nil {
			return nil, err
		}
		instruments = append(instruments, instrument)
	}
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for _, p := range server.List() {
			plugin := metric.WithAttributes(pluginKey.String(p.Name))
			for i, g := range gauges {
				o.ObserveInt64(instruments[i].(metric.Int64Observable), g.read(&p), plugin)
			}
		}
		return nil
	}, instruments...)
}
