// Package bank provides the guild's bank.
package bank

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/test/servertest/guild"
	"github.com/cordon/cordon/internal/test/servertest/town"
	"github.com/cordon/cordon/kernel"
)

//cordon:provide
var Bank guild.Bank = bank{}

type bank struct{}

var calls int

func Calls() int { return calls }

var kept string

func Keep(size int) int {
	kept = strings.Repeat("x", size)
	return len(kept)
}

func Caller(ctx context.Context) string { return kernel.Caller(ctx) }

// Do obeys an order. One that it does not know is noted.
func (bank) Do(ctx context.Context, order string) (string, error) {
	calls++
	switch verb, rest, _ := strings.Cut(order, " "); verb {
	case "count":
		return strconv.Itoa(calls), nil
	case "caller":
		return kernel.Caller(ctx), nil
	case "echo":
		return strconv.Itoa(len(rest)), nil
	case "large":
		n, _ := strconv.Atoi(rest)
		return strings.Repeat("x", n), nil
	case "work":
		sum := 0
		for i := range 300_000 {
			sum += i * calls % 7
		}
		return strconv.Itoa(min(sum, 0)), nil
	case "poor":
		return "partial", &kernel.Error{Code: "bank.poor", Message: "too poor"}
	case "fail":
		return "", errors.New("plain")
	case "kept":
		return kept, nil
	case "rant":
		return "", errors.New(strings.Repeat("no", 2000))
	case "hoard":
		return strconv.Itoa(len(strings.Repeat(rest[:1], 300_000))), nil
	case "panic":
		panic("the bank's secret")
	case "spin":
		for {
		}
	case "notes":
		for note := range strings.FieldsSeq(rest) {
			_ = kernel.Host[town.Host](ctx).Note(ctx, note)
		}
		return "noted", nil
	}
	return "noted", kernel.Host[town.Host](ctx).Note(ctx, order)
}

func (b bank) Later(ctx context.Context, order string) (string, error) { return b.Do(ctx, order) }

func (bank) Table(n int) (map[int][]string, error) {
	table := make(map[int][]string, n)
	for i := range n {
		table[i] = []string{"a", "b"}
	}
	return table, nil
}

func (bank) Insure(e guild.Effect) error { return errors.New(e.Source) }

func (bank) Account(owner string) guild.Account { return account(owner) }

type account string

func (a account) Add(_ context.Context, coins ...int) (string, error) {
	sum := 0
	for _, n := range coins {
		sum += n
	}
	return string(a) + ":" + strconv.Itoa(sum), nil
}

// Act lets a test act in the middle of a call that no plugin made.
func Act(ctx context.Context, notes string) (string, error) { return Bank.Do(ctx, "notes "+notes) }
