//go:build ledger

package shop

import "github.com/cordon/cordon/internal/test/servertest/guild"

//cordon:provide
var Ledger guild.Ledger = ledger{}

type ledger struct{}

func (ledger) Write(string) error { return nil }
