package service

import (
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

type claims struct {
	jwt.RegisteredClaims
	Roles []string `json:"roles"`
}

var (
	secret = []byte("a key for the benchmark, and no more")
	noon   = time.Date(2025, time.March, 12, 12, 0, 0, 0, time.UTC)
)

// JWT verifies n tokens signed with HS256, of which some are expired or forged, and returns a checksum of the outcomes.
func JWT(n int) int {
	tokens := []string{
		sign("ada", time.Hour, secret), sign("grace", time.Minute, secret), sign("barbara", time.Hour, secret),
		sign("charles", -time.Minute, secret), sign("mallory", time.Hour, []byte("another key")),
	}
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithIssuer("https://login.example.org"),
		jwt.WithAudience("shop"), jwt.WithTimeFunc(func() time.Time { return noon }))
	sum := 0
	for i := range n {
		var c claims
		_, err := parser.ParseWithClaims(tokens[i%len(tokens)], &c, func(*jwt.Token) (any, error) { return secret, nil })
		switch {
		case err == nil:
			sum += len(c.Subject) + len(c.Roles)
		case errors.Is(err, jwt.ErrTokenExpired):
			sum += 100
		case errors.Is(err, jwt.ErrTokenSignatureInvalid):
			sum += 10_000
		default:
			panic(err)
		}
	}
	return sum
}

func sign(subject string, life time.Duration, key []byte) string {
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer: "https://login.example.org", Subject: subject, Audience: jwt.ClaimStrings{"shop"},
			IssuedAt: jwt.NewNumericDate(noon.Add(-time.Hour)), ExpiresAt: jwt.NewNumericDate(noon.Add(life)),
		},
		Roles: []string{"customer", "reviewer"},
	}).SignedString(key)
	if err != nil {
		panic(err)
	}
	return token
}
