// Package key is the plugin of the example.
package key

import "net/http"

// Wrap turns away requests without a key.
//
//cordon:http
func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") == "" {
			http.Error(w, "no key", http.StatusUnauthorized)
			return
		}
		r.Header.Set("X-User", "ada")
		next.ServeHTTP(w, r)
	})
}
