package plugin

import (
	"crypto/hmac"
	"crypto/sha256"
	"strings"
	"testing"
	"time"
)

func sign(key, header, claims string) string {
	text := encoding.EncodeToString([]byte(header)) + "." + encoding.EncodeToString([]byte(claims))
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return text + "." + encoding.EncodeToString(mac.Sum(nil))
}

func TestVerify(t *testing.T) {
	const key, header, claims = "key", `{"alg":"HS256"}`, `{"sub":"ada","nbf":100,"exp":101}`
	now, good := time.Unix(100, 0), sign(key, header, claims)
	if user, ok := verify(good, []byte(key), now); user != "ada" || !ok {
		t.Errorf("got %q, %t", user, ok)
	}
	for name, token := range map[string]string{
		"nothing":           "",
		"another key":       sign("other", header, claims),
		"no signature":      good[:strings.LastIndex(good, ".")+1],
		"a fourth part":     good + ".",
		"another algorithm": sign(key, `{"alg":"none"}`, claims),
		"an extension":      sign(key, `{"alg":"HS256","crit":["b64"]}`, claims),
		"an audience":       sign(key, header, `{"sub":"ada","exp":101,"aud":"mail"}`),
		"no subject":        sign(key, header, `{"exp":101}`),
		"no expiry":         sign(key, header, `{"sub":"ada"}`),
		"a past expiry":     sign(key, header, `{"sub":"ada","exp":100}`),
		"a future start":    sign(key, header, `{"sub":"ada","nbf":101,"exp":102}`),
	} {
		if user, ok := verify(token, []byte(key), now); user != "" || ok {
			t.Errorf("a token with %s is accepted", name)
		}
	}
}
