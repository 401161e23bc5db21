package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/google/go-github/v75/github"
)

type server struct{}

func (server) RoundTrip(req *http.Request) (*http.Response, error) {
	fmt.Println(req.Method, req.URL, req.Header.Get("Authorization"))
	w := httptest.NewRecorder()
	w.Header().Set("Link", `<https://host.invalid/?page=2>; rel="next"`)
	w.WriteString(`[{"number": 7, "title": "A bug", "created_at": "2026-01-02T03:04:05Z"}]`)
	resp := w.Result()
	resp.Request = req
	return resp, nil
}

func main() {
	client := github.NewClient(&http.Client{Transport: server{}}).WithAuthToken("token")
	issues, resp, err := client.Issues.ListByRepo(context.Background(), "o", "r", &github.IssueListByRepoOptions{State: "open", Labels: []string{"a", "b"}})
	fmt.Println(issues, resp.NextPage, err)
}
