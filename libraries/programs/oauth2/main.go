package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

type server struct{}

func (server) RoundTrip(req *http.Request) (*http.Response, error) {
	fmt.Println(req.Method, req.URL, req.Header.Get("Authorization"), req.FormValue("scope"))
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	w.WriteString(`{"access_token": "abc", "token_type": "bearer", "expires_in": 3600}`)
	return w.Result(), nil
}

func main() {
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Transport: server{}})
	config := clientcredentials.Config{ClientID: "id", ClientSecret: "secret", TokenURL: "https://host.invalid/token", Scopes: []string{"read"}}
	client := config.Client(ctx)
	for range 2 {
		resp, err := client.Get("https://host.invalid/items")
		fmt.Println(resp.Status, err)
	}
}
