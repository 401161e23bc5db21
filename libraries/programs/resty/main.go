package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/go-resty/resty/v2"
)

type server struct{}

func (server) RoundTrip(req *http.Request) (*http.Response, error) {
	fmt.Println(req.Method, req.URL, req.Header.Get("Content-Type"), req.ContentLength)
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	w.WriteString(`{"ID": 7}`)
	return w.Result(), nil
}

func main() {
	var result struct{ ID int }
	resp, err := resty.New().SetTransport(server{}).SetBaseURL("https://host.invalid").R().
		SetPathParam("shop", "a b").SetBody(map[string]int{"n": 1}).SetResult(&result).Post("/{shop}/items")
	fmt.Println(resp.StatusCode(), result, err)
}
