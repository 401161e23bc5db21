package otelcordon_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/otelcordon"
)

// Each call is a span, which has an error's code and never the plugin's text.
func Example() {
	spans := tracetest.NewSpanRecorder() // a real host exports them
	observer, err := otelcordon.NewObserver(otelcordon.WithTracerProvider(trace.NewTracerProvider(trace.WithSpanProcessor(spans))))
	if err != nil {
		log.Fatal(err)
	}
	host, err := cordon.NewHost()
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	server, err := cordon.NewServer(host, cordon.NewPolicy(), cordon.WithObserver(observer))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	defer func() { _ = server.Shutdown(ctx) }()

	pkg, err := compiler.Build(ctx, "testdata/plugin.go")
	if err != nil {
		log.Fatal(err)
	}
	if err := server.Install(ctx, "calc", pkg); err != nil {
		log.Fatal(err)
	}
	_, _ = server.Plugin("calc").Call(ctx, "Divide", 6, 0)
	for _, span := range spans.Ended() {
		fmt.Println(span.Name(), span.Status())
	}
	// Output:
	// cordon (start) {Unset }
	// cordon Divide {Error kernel.panic}
}
