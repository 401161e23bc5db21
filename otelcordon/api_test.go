package otelcordon_test

import (
	"testing"

	"github.com/cordon/cordon/internal/test/apilist"
)

func TestGoAPI(t *testing.T) { apilist.Check(t, "api.txt", apilist.Packages(t, "./...", "")) }
