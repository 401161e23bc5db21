package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
)

// serve NAME starts a server on loopback that says its name, and puts its URL in $NAME.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, args[0]) }))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}
