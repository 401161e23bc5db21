package web_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/cordon/cordon/kernel/kerneltest"
	"github.com/cordon/cordon/kernel/web"
)

// testContext stands for the context of an export. Its handler answers in place of the network.
func testContext() context.Context {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /forecast", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"celsius": 24}`) })
	mux.HandleFunc("POST /echo", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	return kerneltest.WithWeb(context.Background(), mux)
}

func ExampleGetJSON() {
	var forecast struct{ Celsius int }
	err := web.GetJSON(testContext(), "https://api.example.com/forecast", &forecast)
	fmt.Println(forecast.Celsius, err)
	// Output: 24 <nil>
}

func ExamplePostJSON() {
	var reply []string
	err := web.PostJSON(testContext(), "https://api.example.com/echo", []string{"ping"}, &reply)
	fmt.Println(reply, err)
	// Output: [ping] <nil>
}

func ExampleStatusError() {
	err := web.GetJSON(testContext(), "https://api.example.com/missing", new(any))
	if status, ok := errors.AsType[*web.StatusError](err); ok {
		fmt.Println(status.StatusCode)
	}
	// Output: 404
}
