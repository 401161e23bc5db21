package otelcordon_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/otelcordon"
)

func TestSpansAndMetrics(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	reader, recorder := metric.NewManualReader(), tracetest.NewSpanRecorder()
	tracers := trace.NewTracerProvider(trace.WithSpanProcessor(recorder))
	meters := otelcordon.WithMeterProvider(metric.NewMeterProvider(metric.WithReader(reader)))
	observer, err := otelcordon.NewObserver(meters, otelcordon.WithTracerProvider(tracers))
	check(err)
	host, err := cordon.NewHost()
	check(err)
	defer host.Close()
	server, err := cordon.NewServer(host, cordon.NewPolicy(), cordon.WithObserver(observer))
	check(err)
	gauges, err := otelcordon.RegisterGauges(server, meters)
	check(err)
	pkg, err := compiler.Build(t.Context(), "testdata/plugin.go")
	check(err)

	ctx, parent := tracers.Tracer("test").Start(t.Context(), "request")
	check(server.Install(ctx, "p", pkg, cordon.WithQuarantine(1, time.Hour, time.Hour)))
	for i, want := range []cordon.Code{"", "", cordon.ErrKernelPanic, cordon.ErrServerQuarantined} {
		if _, err := server.Plugin("p").Call(ctx, "Divide", 6, 2-i); cordon.CodeOf(err) != want {
			t.Fatalf("call %d: got %v, want %q", i, err, want)
		}
	}

	var lines []string
	for _, span := range recorder.Ended() {
		lines = append(lines, fmt.Sprintf("span %s %v child=%t", span.Name(), span.Status(), span.Parent().Equal(parent.SpanContext())))
	}
	var collected metricdata.ResourceMetrics
	check(reader.Collect(ctx, &collected))
	for _, m := range collected.ScopeMetrics[0].Metrics {
		add := func(attrs attribute.Set, value any) {
			lines = append(lines, fmt.Sprintf("%s{%s} %v", m.Name, attrs.Encoded(attribute.DefaultEncoder()), value))
		}
		var points []metricdata.DataPoint[int64]
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			points = data.DataPoints
		case metricdata.Gauge[int64]:
			points = data.DataPoints
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, p.Count)
			}
		}
		for _, p := range points {
			add(p.Attributes, p.Value)
		}
	}
	usage := server.List()[0].Usage
	for _, want := range []string{
		"span cordon (start) {Unset } child=true",
		"span cordon Divide {Unset } child=true",
		"span cordon Divide {Error kernel.panic} child=true",
		"cordon.call.duration{cordon.export=Divide,cordon.plugin=p} 2",
		"cordon.call.duration{cordon.export=Divide,cordon.plugin=p,cordon.refused=false,error.type=kernel.panic} 1",
		"cordon.call.duration{cordon.export=Divide,cordon.plugin=p,cordon.refused=true,error.type=server.quarantined} 1",
		fmt.Sprint("cordon.fuel{cordon.plugin=p} ", max(usage.Fuel, 1)),
		"cordon.notices{cordon.notice=state-lost,cordon.plugin=p} 1",
		"cordon.quarantined{cordon.plugin=p} 1",
		"cordon.memory{cordon.plugin=p} 0",
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("lacks %s in\n%s", want, strings.Join(lines, "\n"))
		}
	}
	check(gauges.Unregister())
	check(server.Shutdown(ctx))
}
