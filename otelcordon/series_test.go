package otelcordon_test

import (
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/otelcordon"
)

func TestChosenNamesLeaveSeriesForOthers(t *testing.T) {
	reader := metric.NewManualReader()
	o, err := otelcordon.NewObserver(otelcordon.WithMeterProvider(metric.NewMeterProvider(metric.WithReader(reader))))
	if err != nil {
		t.Fatal(err)
	}
	call := func(plugin, export string, err error) {
		info := cordon.CallInfo{Plugin: plugin, Export: export}
		o.CallEnd(o.CallStart(t.Context(), info), info, cordon.CallReport{Err: err})
	}
	const n = 3000
	for i := range n {
		call("probed", fmt.Sprint("Guess", i), &cordon.Error{Code: cordon.ErrCallExport})
		call("probed", "", &cordon.Error{Code: cordon.ErrCallExport})
		call("wide", fmt.Sprint("Export", i, strings.Repeat("x", 1000)), nil)
		o.Notice(cordon.Notice{Kind: cordon.NoticeRejected, Status: cordon.PluginStatus{Name: fmt.Sprint("upload", i)}})
	}
	call("probed", "Real", nil)
	for i := range n {
		call(fmt.Sprint("p", i/100), fmt.Sprint("Export", i), nil)
	}
	call("late", "Real", nil)
	o.Notice(cordon.Notice{Kind: cordon.NoticeInstalled, Status: cordon.PluginStatus{Name: "late", Version: 1}})

	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		switch data := m.Data.(type) {
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				counts[p.Attributes.Encoded(attribute.DefaultEncoder())] = int(p.Count)
			}
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				counts[p.Attributes.Encoded(attribute.DefaultEncoder())] = int(p.Value)
			}
		}
	}
	for attrs, want := range map[string]int{
		"cordon.export=(unknown),cordon.plugin=probed,cordon.refused=false,error.type=call.export": 2 * n,
		"cordon.export=Real,cordon.plugin=probed":                                                  1,
		"cordon.export=(other),cordon.plugin=wide":                                                 n - 100,
		"cordon.export=(other),cordon.plugin=late":                                                 1,
		"cordon.notice=rejected,cordon.plugin=(other)":                                             n - 100,
		"cordon.notice=installed,cordon.plugin=late":                                               1,
	} {
		if counts[attrs] != want {
			t.Errorf("%s has %d, want %d", attrs, counts[attrs], want)
		}
	}
	for attrs := range counts {
		if len(attrs) > 300 || strings.Contains(attrs, "overflow") {
			t.Fatalf("there is a series %.400s", attrs)
		}
	}
}
