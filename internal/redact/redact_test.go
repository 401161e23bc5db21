package redact

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"https://bob:hunter2@example.com/a@b":             "https://*@example.com/a@b",
		"dial postgres://bob:p@ss@db:5432/x: refused":     "dial postgres://*@db:5432/x: refused",
		"amqp://bob:pa/ss@db":                             "amqp://*@db",
		"https://t0ken@example.com":                       "https://*@example.com",
		"/v1?city=Vienna&key=abc&access_token=def#top":    "/v1?city=Vienna&key=*&access_token=*",
		"/o?X-Amz-Signature=abc&part=2":                   "/o?X-Amz-Signature=*&part=2",
		"Authorization: Bearer abc.def":                   "Authorization: *",
		"sent bearer abcdefgh12 to it":                    "sent bearer * to it",
		`{"password": "two words", "user": "bob"}`:        `{"password": *, "user": "bob"}`,
		"password:hunter2":                                "password:*",
		"apiKey:abc":                                      "apiKey:*",
		"jwt eyJhbGci.eyJzdWIi.c2ln":                      "jwt *",
		"ghp_" + "abcdefghijkl sk-" + "live-abcdefgh":     "* *",
		"id AKIA" + "ABCDEFGHIJKLMNOP":                    "id *",
		"blob/9f86d081884c7d659a2feaa0c55ad015":           "blob/*",
		"a\r\nb\x1b[0m\u202e\xff":                         `a\r\nb\x1b[0m\u202e\xff`,
		strings.Repeat("x", 4090) + " https://bob:pw@a/b": strings.Repeat("x", 4090) + "...",
	} {
		if got := strings.ReplaceAll(Text(text), Mask, "*"); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTextKeepsWhatIsNotSecret(t *testing.T) {
	for _, text := range []string{
		"", "weather:Vienna", "key:colour", "weather:São Paulo", "https://example.com:8080/users/@bob?page=2", "bob@example.com",
		"user:123e4567-e89b-12d3-a456-426614174000", "host.weather.API.CurrentCelsiusForTheWholeWeek", "report-2024-01-31-final-version.csv",
		"the token has expired", "basic validation failed",
	} {
		if got := Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestField(t *testing.T) {
	for name, want := range map[string]string{"Authorization": Mask, "db_password": Mask, "x-api-key": Mask, "rows": "7", "author": "7"} {
		if got := Field(name, "7"); got != want {
			t.Errorf("Field(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestQuickPathAgreesWithThePatterns(t *testing.T) {
	parts := rapid.SampledFrom(strings.Fields(`: : . / a 1 s token Secret password passwd pwd passphrase credential authorization
		cookie signature sessionid apikey accessKey eyJabcd AKIA ABCDEFGHIJKLMNOP a1b2c3d4e5f6`))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(parts, 1, 6).Draw(t, "parts"), "")
		if got := Text(text); got != mask(text) {
			t.Fatalf("Text(%q) = %q, but the patterns give %q", text, got, mask(text))
		}
	})
}

func TestPaddingHidesNothing(t *testing.T) {
	for head, want := range map[string]string{
		"https://example.com/":         "https://example.com/xxx",
		"open file:data/":              "open file:data/xxx",
		"https://bob:pw@example.com/a": "https://" + Mask + "@example.com/axxx",
		"password: ":                   "password: " + Mask + "...",
	} {
		got := Text(head + strings.Repeat("x", 2*maxLen))
		if !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "...") || len(got) > maxLen {
			t.Errorf("%q, padded, gives %d bytes: %.80q", head, len(got), got)
		}
	}
	// The cut falls inside the password.
	if got := Text(strings.Repeat("x", maxLen-20) + ",https://bob:hunter2hunter2@example.com"); strings.Contains(got, "hunter2") {
		t.Errorf("half a secret is left in %q", got[len(got)-40:])
	}
}
