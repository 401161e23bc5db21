package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"time"
)

type local struct{ http.Handler }

func (l local) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	l.ServeHTTP(w, req)
	resp := w.Result()
	resp.Request = req
	return resp, nil
}

func main() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /login/{user}", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: r.PathValue("user"), Path: "/"})
		http.Redirect(w, r, "/home/", http.StatusSeeOther)
	})
	mux.HandleFunc("/home/", func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		fmt.Fprintln(w, r.Cookies(), r.Referer(), control.Flush(), errors.Is(control.SetReadDeadline(time.Time{}), http.ErrNotSupported))
	})
	mux.HandleFunc("/text", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "a.txt", time.Unix(1e9, 0), strings.NewReader("0123456789"))
	})
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	for _, body := range []bool{true, false} {
		req, _ := http.NewRequest("PUT", "https://host.invalid/a?b", strings.NewReader("text"))
		text, err := httputil.DumpRequestOut(req, body)
		fmt.Printf("%q %v\n", text, err)
	}
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Transport: local{mux}, Jar: jar, Timeout: time.Minute}
	for _, c := range [][2]string{{"GET", "/login/ada"}, {"POST", "/login/ada"}, {"GET", "/text"}, {"GET", "/loop"}} {
		req, _ := http.NewRequest(c[0], "https://host.invalid"+c[1], nil)
		req.Header.Set("Range", "bytes=2-4")
		resp, err := client.Do(req)
		if err != nil {
			fmt.Println(err)
			continue
		}
		text, err := httputil.DumpResponse(resp, true)
		fmt.Printf("%q %v\n", text, err)
	}
}
