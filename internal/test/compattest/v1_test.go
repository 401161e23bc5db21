package compattest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/files"
	"github.com/cordon/cordon/bindings/log"
	"github.com/cordon/cordon/bindings/random"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/web"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/cordonhttp"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/replay"
	"github.com/cordon/cordon/internal/test/compattest/testdata/v1/contract"
)

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func v1(t *testing.T, name string) []byte { return must(os.ReadFile("testdata/v1/" + name))(t) }

// both tests a package as it was stored, and as today's compiler builds its source.
func both(t *testing.T, name, rules string, test func(*testing.T, []byte)) {
	t.Run("stored", func(t *testing.T) { test(t, v1(t, name+".cordon")) })
	t.Run("source", func(t *testing.T) {
		test(t, must(compiler.Build(t.Context(), "testdata/v1/"+name, compiler.WithRules(rules)))(t))
	})
}

func newHost(t *testing.T, opts ...cordon.HostOption) (*cordon.Host, cordon.Policy) {
	host := must(cordon.NewHost(opts...))(t)
	t.Cleanup(func() { host.Close() })
	return host, must(cordon.ParsePolicy(v1(t, "policy.json")))(t)
}

func call(t *testing.T, pkg []byte, export string, opts ...cordon.HostOption) []any {
	host, policy := newHost(t, opts...)
	plugin := must(host.Load(t.Context(), pkg, policy))(t)
	return must(must(plugin.NewInstance(t.Context()))(t).Call(t.Context(), export))(t)
}

// language.out is what native Go prints.
func TestLanguage(t *testing.T) {
	rules := string(v1(t, "wide.rules"))
	both(t, "language", rules, func(t *testing.T, pkg []byte) {
		var out strings.Builder
		call(t, pkg, "main", cordon.WithRules(rules), cordon.WithConsole(&out, &out))
		equal(t, out.String(), string(v1(t, "language.out")))
	})
}

func standardBindings(t *testing.T, logger *slog.Logger) []cordon.Binding {
	mounts, client := must(files.Open(files.PrivateMemory("data")))(t), must(web.NewClient())(t)
	t.Cleanup(func() { mounts.Close(); client.Close() })
	return slices.Concat(clock.Bindings(), random.Bindings(), log.Bindings(logger), mounts.Bindings(), client.Bindings(), store.New(store.Memory()).Bindings(),
		cordonhttp.Bindings())
}

func TestStandard(t *testing.T) {
	both(t, "standard", "@default", func(t *testing.T, pkg []byte) {
		var logged strings.Builder
		bindings := standardBindings(t, slog.New(slog.NewTextHandler(&logged, nil)))
		equal(t, call(t, pkg, "Use", cordon.WithBindings(bindings...)), []any{time.Hour, 2001, 6, "kept"})
		equal(t, strings.Contains(logged.String(), "msg=awake"), true)
	})
}

// A stock implements contract.Stock.
type stock struct{ labels []string }

func bolt() contract.Item {
	return contract.Item{
		Name: "bolt", Prices: map[string]float64{"EUR": 0.5}, Since: time.Unix(1e9, 5).UTC(),
		Parts: []*contract.Item{{Name: "nut"}, nil}, Code: [4]byte{1, 2, 3, 255},
	}
}

func (*stock) Find(_ context.Context, name string) (contract.Item, error) {
	if name != "bolt" {
		return contract.Item{}, &cordon.PublicError{Code: "missing", Message: "there is none"}
	}
	return bolt(), nil
}

func (*stock) Order(_ context.Context, count int) (int, error) { return 10 * count, nil }

func (s *stock) Shelf(number int) contract.Shelf {
	return shelf(func(text string) { s.labels = append(s.labels, fmt.Sprint(number, " ", text)) })
}

type shelf func(string)

func (s shelf) Label(text string) { s(text) }

// keepShop runs the plugin keeper on a server, with glue that version 1 generated.
func keepShop(t *testing.T, pkg []byte, opts ...cordon.ServerOption) {
	ctx, s := t.Context(), &stock{}
	host, policy := newHost(t, cordon.WithBindings(contract.StockBindings(s)...))
	server := must(cordon.NewServer(host, policy, append(opts, cordon.WithTopics(contract.Topics()...))...))(t)
	if err := server.Install(ctx, "keeper", pkg, cordon.WithSettings(v1(t, "settings.json"))); err != nil {
		t.Fatal(err)
	}
	keeper := must(contract.NewKeeperClient(server.Plugin("keeper")))(t)

	want := bolt()
	want.Prices["EUR"] *= 3
	equal(t, must(keeper.Describe(ctx, "bolt"))(t), want)
	_, err := keeper.Describe(ctx, "screw")
	returned, _ := errors.AsType[*cordon.PluginError](err)
	equal(t, returned, &cordon.PluginError{Code: "keeper.missing", Message: "not in stock"})
	equal(t, must(keeper.Restock(ctx, []int{1, 2, 3}))(t), 60)
	equal(t, must(contract.PublishSale(ctx, server, contract.Sale{Name: "bolt", Count: 4}))(t).Handled, 1)
	quote, _, err := contract.AskQuote(ctx, server, contract.Quote{Name: "bolt"})
	equal(t, must(quote, err)(t), 12)
	_, err = keeper.Part(ctx, "bolt", 1)
	equal(t, cordon.CodeOf(err), cordon.ErrKernelPanic)
	equal(t, must(keeper.Part(ctx, "bolt", 0))(t), "nut")

	equal(t, server.Shutdown(ctx), nil)
	equal(t, s.labels, []string{"1 sale", "1 sale", "2 no more sale"})
}

func TestKeeper(t *testing.T) {
	both(t, "keeper", "@default", func(t *testing.T, pkg []byte) { keepShop(t, pkg) })
}

// The recording is that of keepShop's first instance. Its fuel may change with Cordon.
func TestRecording(t *testing.T) {
	var calls []string
	var console strings.Builder
	err := replay.Run(t.Context(), must(record.Open(v1(t, "keeper.recording")))(t), replay.Options{
		Timeout: time.Minute, Stdout: &console, Stderr: &console,
		Report: func(c *replay.Call) error {
			calls = append(calls, fmt.Sprintf("%s(%s) %.20s", c.Export, replay.Spell(c.Args), replay.Spell(c.Results)))
			equal(t, c.Difference, "")
			return nil
		},
	})
	equal(t, calls, []string{
		`init() `, `Config({"markup":3,"sign":"sale"}) `, `keeper.Open() `, `keeper.Describe("bolt") {"Name":"bolt","Pric`,
		`keeper.Describe("screw") `, `keeper.Restock([1,2,3]) 60`, `keeper.OnSale({"Name":"bolt","Count":4}) `,
		`keeper.OnQuote({"Name":"bolt"}) 12, true`, `keeper.Part("bolt", 1) `,
	})
	equal(t, console.String(), "found bolt\n")
	if e, _ := errors.AsType[*diag.Error](err); e == nil || e.Code != diag.KernelPanic || e.Stack[0].Line != 75 {
		t.Errorf("got %v, want the panic at line 75", err)
	}
}
