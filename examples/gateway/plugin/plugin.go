// Package plugin guards an API: it admits the holders of a tenant's tokens, each up to a limit.
// The counts are in the store, so that an upgrade does not reset them.
package plugin

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cordon/cordon/kernel/store"
)

// Settings are one tenant's.
type Settings struct {
	// Key signs the tenant's tokens.
	Key []byte `json:"key"`
	// Limit is how many requests a user may make in a Window.
	Limit  int64         `json:"limit"`
	Window time.Duration `json:"window"`
}

// Validate refuses a key that is shorter than the hash, as HS256 requires.
func (s Settings) Validate() error {
	if len(s.Key) < 32 {
		return errors.New("the key must have at least 32 bytes")
	}
	if s.Window <= 0 {
		return errors.New("the window must be above zero")
	}
	return nil
}

//cordon:settings
var Config = Settings{Limit: 100, Window: time.Minute}

// Guard tells next who the user is, in X-User.
//
//cordon:http
func Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		user, ok := verify(token, Config.Key, time.Now())
		if !ok || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "a valid token is needed", http.StatusUnauthorized)
			return
		}
		used, err := store.Add(r.Context(), "window/"+user, 1, store.TTL(Config.Window))
		if err != nil {
			http.Error(w, "try again later", http.StatusServiceUnavailable)
			return
		}
		if tellsRemaining {
			w.Header().Set("X-RateLimit-Remaining", strconv.FormatInt(max(0, Config.Limit-used), 10))
		}
		if used > Config.Limit {
			http.Error(w, "too many requests", http.StatusTooManyRequests)
			return
		}
		r.Header.Del("Authorization")
		r.Header.Set("X-User", user)
		next.ServeHTTP(w, r)
	})
}
