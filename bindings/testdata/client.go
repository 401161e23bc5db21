// A plugin that makes its requests as an API's client library does.
package client

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/cordon/cordon/kernel/web"
)

func describe(resp *http.Response, err error) string {
	if err != nil {
		return fmt.Sprint("denied ", errors.Is(err, web.ErrDenied), ": ", err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprintln(resp.StatusCode, resp.Request.URL.Path, resp.Header.Get("Location"), string(body))
}

func Get(url string) string { return describe(http.Get(url)) }

func Post(url string) string {
	client := http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}
	return describe(client.Post(url, "text/plain", strings.NewReader("hello")))
}

func Stay(url string) string {
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return describe(client.Get(url))
}

func Proxied(target string) string {
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.test"})}}
	return describe(client.Get(target))
}
