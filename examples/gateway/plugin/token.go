package plugin

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"
)

var encoding = base64.RawURLEncoding.Strict()

// verify returns the subject of a JSON Web Token that key has signed with HS256, and that is valid now.
// It parses nothing until the signature holds, and never lets the token choose the algorithm.
func verify(token string, key []byte, now time.Time) (subject string, ok bool) {
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 3 {
		return "", false
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(parts[0] + "." + parts[1]))
	if signature, err := encoding.DecodeString(parts[2]); err != nil || !hmac.Equal(signature, mac.Sum(nil)) {
		return "", false
	}
	var header struct {
		Algorithm string   `json:"alg"`
		Critical  []string `json:"crit"`
	}
	var claims struct {
		Subject   string  `json:"sub"`
		Audience  any     `json:"aud"`
		NotBefore float64 `json:"nbf"`
		Expires   float64 `json:"exp"`
	}
	// It knows no extension, and is no audience, so a token that names either is not for it.
	if !decode(parts[0], &header) || !decode(parts[1], &claims) || header.Algorithm != "HS256" || header.Critical != nil || claims.Audience != nil {
		return "", false
	}
	if seconds := float64(now.UnixMilli()) / 1000; claims.Subject == "" || seconds < claims.NotBefore || seconds >= claims.Expires {
		return "", false
	}
	return claims.Subject, true
}

func decode(part string, v any) bool {
	text, err := encoding.DecodeString(part)
	return err == nil && json.Unmarshal(text, v) == nil
}
