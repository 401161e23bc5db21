package main

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// exercise plays the tenants' users, and prints what they get.
func exercise(url string, acme, globex tenant, upgrade func(tenant) error) error {
	for _, try := range []struct {
		what, token string
		at          tenant
	}{
		{"no token", "", acme},
		{"an expired token", acme.token("ada", -time.Minute), acme},
		{"acme's token", acme.token("ada", time.Hour), acme},
		{"acme's token", acme.token("ada", time.Hour), globex},
		{"globex's token", globex.token("ada", time.Hour), globex},
	} {
		a, err := get(url, try.at, try.token)
		if err != nil {
			return err
		}
		fmt.Printf("%s, with %s: %d %s", try.at.name, try.what, a.status, a.body)
	}
	for _, t := range []tenant{acme, globex} {
		if err := flood(url, t, upgrade); err != nil {
			return err
		}
	}
	return nil
}

// flood makes requests as one user, eight at a time, and upgrades the plugin in their midst.
// It goes on for long enough afterward that a count which had started again would show.
func flood(url string, t tenant, upgrade func(tenant) error) error {
	const clients = 8
	token, limit := t.token("bob", time.Hour), int64(t.Limit)
	var sent, allowed, limited, upgraded, last atomic.Int64
	last.Store(math.MaxInt64)
	errs := make([]error, clients)
	var work sync.WaitGroup
	for i := range clients {
		work.Go(func() {
			for sent.Load() < last.Load() {
				if sent.Add(1) == limit/4 {
					errs[i] = upgrade(t)
					last.Store(sent.Load() + limit)
				}
				a, err := get(url, t, token)
				errs[i] = cmp.Or(errs[i], err)
				switch a.status {
				case http.StatusOK:
					allowed.Add(1)
				case http.StatusTooManyRequests:
					limited.Add(1)
				}
				if a.upgraded {
					upgraded.Add(1)
				}
			}
		})
	}
	work.Wait()
	fmt.Printf("%s, with a limit of %d: %d requests were allowed, %d limited and %d lost; version 1 answered %d, and version 2 %d\n",
		t.name, limit, allowed.Load(), limited.Load(), sent.Load()-allowed.Load()-limited.Load(), sent.Load()-upgraded.Load(), upgraded.Load())
	return errors.Join(errs...)
}

type answer struct {
	status   int
	body     []byte
	upgraded bool
}

func get(url string, t tenant, token string) (answer, error) {
	r, err := http.NewRequest(http.MethodGet, url+"/"+t.name+"/orders", nil)
	if err != nil {
		return answer{}, err
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	res, err := http.DefaultClient.Do(r)
	if err != nil {
		return answer{}, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	return answer{res.StatusCode, body, res.Header.Get("X-RateLimit-Remaining") != ""}, err
}

// token is what the tenant's own login service would give a user.
func (t tenant) token(user string, life time.Duration) string {
	encode := base64.RawURLEncoding.EncodeToString
	claims, _ := json.Marshal(map[string]any{"sub": user, "exp": time.Now().Add(life).Unix()}) // these cannot fail
	text := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(claims)
	mac := hmac.New(sha256.New, t.Key)
	mac.Write([]byte(text))
	return text + "." + encode(mac.Sum(nil))
}
