package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/gorilla/mux"
)

func main() {
	r := mux.NewRouter().StrictSlash(true)
	r.HandleFunc("/items/{id:[0-9]+}", func(w http.ResponseWriter, req *http.Request) { fmt.Fprint(w, mux.Vars(req)) }).Methods("GET").Name("item")
	for _, c := range [][2]string{{"GET", "/items/7"}, {"GET", "/items/7/"}, {"POST", "/items/7"}, {"GET", "/items/x"}} {
		w := httptest.NewRecorder()
		r.ServeHTTP(w, httptest.NewRequest(c[0], c[1], nil))
		fmt.Printf("%d %q\n", w.Code, w.Body)
	}
	fmt.Println(r.Get("item").URL("id", "42"))
}
