// Package oldbank provides the bank as an earlier contract had it.
package oldbank

import (
	"context"

	"github.com/cordon/cordon/internal/test/servertest/guild/old"
)

//cordon:provide
var Bank old.Bank = bank{}

type bank struct{}

func (bank) Do(context.Context, string) (string, error) { return "old", nil }

func (bank) Insure(old.Effect) error { return nil }
