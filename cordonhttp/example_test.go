package cordonhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/cordonhttp"
)

// The plugin is a func(http.Handler) http.Handler that asks for a key, and names its user.
func Example() {
	ctx := context.Background()
	pkg, err := compiler.Build(ctx, "./testdata/key") // a host usually reads a file that cordon build made
	if err != nil {
		panic(err)
	}
	host, err := cordon.NewHost(cordon.WithBindings(cordonhttp.Bindings()...))
	if err != nil {
		panic(err)
	}
	server, err := cordon.NewServer(host, cordonhttp.Grant(cordon.NewPolicy()))
	if err != nil {
		panic(err)
	}
	if err := server.Install(ctx, "auth", pkg); err != nil {
		panic(err)
	}

	greet := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "hello,", r.Header.Get("X-User")) })
	handler := cordonhttp.Middleware(server.Plugin("auth"), cordonhttp.WithHiddenHeaders("Cookie"))(greet)
	for _, key := range []string{"", "1234"} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("X-Key", key)
		handler.ServeHTTP(w, r)
		fmt.Print(w.Code, " ", w.Body)
	}
	if err := server.Shutdown(ctx); err != nil {
		panic(err)
	}
	// Output:
	// 401 no key
	// 200 hello, ada
}
