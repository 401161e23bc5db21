package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/go-chi/chi/v5"
)

func main() {
	r := chi.NewRouter()
	r.Use(func(next http.Handler) http.Handler { return http.MaxBytesHandler(next, 10) })
	r.Route("/shops/{shop}", func(r chi.Router) {
		r.Get("/items/{id:[0-9]+}", func(w http.ResponseWriter, req *http.Request) {
			fmt.Fprint(w, chi.URLParam(req, "shop"), " ", req.PathValue("id"))
		})
	})
	for _, c := range [][2]string{{"GET", "/shops/a/items/7"}, {"GET", "/shops/a/items/x"}, {"PUT", "/shops/a/items/7"}} {
		w := httptest.NewRecorder()
		r.ServeHTTP(w, httptest.NewRequest(c[0], c[1], nil))
		fmt.Printf("%d %v %q\n", w.Code, w.Header(), w.Body)
	}
}
