package main

import (
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"

	"github.com/cordon/cordon/bench/work"
	"github.com/cordon/cordon/bench/work/crypto"
	"github.com/cordon/cordon/bench/work/programs"
	"github.com/cordon/cordon/bench/work/protobuf"
	"github.com/cordon/cordon/bench/work/service"
)

//go:embed scripts
var scripts embed.FS

// memoryLimit is given to each peer that accepts one.
const memoryLimit = 1 << 30

// A guest is one isolated instance of a program.
type guest interface {
	Filter(work.Event) (bool, error)
	// Call runs a guest function, or returns errors.ErrUnsupported.
	Call(name string, n int) (int, error)
}

// A sizedGuest has a linear memory, which never shrinks.
type sizedGuest interface {
	Size() (bytes float64)
	Close() error
}

// A factory makes guests that stop, if the peer can stop them, when ctx is done.
type factory func(ctx context.Context) (guest, error)

// A peer is a way to run a program: one that has workloads, or a small plugin.
type peer struct {
	name string
	// source returns the program's text or file.
	source  func(job) ([]byte, error)
	compile func(ctx context.Context, j job, source []byte) (factory, error)
	// build, if the peer needs one, writes a program's file, whose name ends in ext.
	build func(program, file string) error
	ext   string
	small []string
}

// The peers that targets and tables single out.
const (
	native       = "native"
	ours         = "cordon"
	oursOnWazero = "cordon/wazero"
	audited      = "cordon+audit"
	plainWasm    = "wazero"
	exprPeer     = "expr"
)

// cordons are Cordon on each of its back ends.
var cordons = []string{ours, oursOnWazero}

var peers = []peer{
	{name: native, source: noSource, compile: compileNative},
	{ours, built(".cordon"), compileCordon, buildCordon, ".cordon", []string{"weather", "small", "json"}},
	{oursOnWazero, built(".cordon"), compileCordon, buildCordon, ".cordon", []string{"weather", "small", "json"}},
	{audited, built(".cordon"), compileCordon, buildCordon, ".cordon", nil},
	{plainWasm, built(".wasm"), compileWasm, buildWasm, ".wasm", []string{"bare", "small", "json"}},
	{"wazero+ctx", built(".wasm"), compileWasm, buildWasm, ".wasm", nil},
	{name: "gopher-lua", source: script(".lua"), compile: compileLua, small: []string{"small"}},
	{name: "starlark", source: script(".star"), compile: compileStarlark, small: []string{"small"}},
	{name: "goja", source: script(".js"), compile: compileGoja, small: []string{"small"}},
	{name: exprPeer, source: noSource, compile: compileExpr},
	{name: "cel-go", source: noSource, compile: compileCEL},
}

func peerNamed(name string) peer {
	for _, p := range peers {
		if p.name == name {
			return p
		}
	}
	return peer{}
}

func noSource(job) ([]byte, error) { return nil, nil }

func built(ext string) func(job) ([]byte, error) {
	return func(j job) ([]byte, error) { return os.ReadFile(filepath.Join(j.Bin, j.Program+ext)) }
}

func script(ext string) func(job) ([]byte, error) {
	return func(j job) ([]byte, error) { return scripts.ReadFile("scripts/" + j.Program + ext) }
}

// runs reports whether the peer has a program of workloads. Only those that run Go have more than the first.
func (p peer) runs(program string) bool {
	return program == basics || p.name == native || p.build != nil && p.name != audited
}

// prepare builds a program into bin, unless it is there.
func (p peer) prepare(bin, program string) error {
	file := filepath.Join(bin, program+p.ext)
	if _, err := os.Stat(file); p.build != nil && err != nil {
		return p.build(program, file)
	}
	return nil
}

// open compiles the job's program.
func (j job) open(ctx context.Context) (factory, error) {
	p := peerNamed(j.Peer)
	source, err := p.source(j)
	if err != nil {
		return nil, err
	}
	return p.compile(ctx, j, source)
}

// currentCelsius is the host function that guests call.
//
//go:noinline
func currentCelsius(city string) int {
	switch city {
	case "Lisbon":
		return 21
	case "Cairo":
		return 31
	}
	return 0
}

type nativeGuest map[string]func(int) int

var nativeGo = nativeGuest{
	"HostCalls":     func(n int) int { return work.HostCalls(n, currentCelsius) },
	"Fib":           work.Fib,
	"Sieve":         work.Sieve,
	"NBody":         work.NBody,
	"WordCount":     work.WordCount,
	"BinaryTrees":   work.BinaryTrees,
	"JSONRoundTrip": work.JSONRoundTrip,
	"Regexp":        work.Regexp,
	"Sort":          work.Sort,
	"Sprintf":       work.Sprintf,
	"SHA256":        work.SHA256,
	"PingPong":      work.PingPong,
	"Matrix":        programs.Matrix,
	"LogScan":       programs.LogScan,
	"Evaluator":     programs.Evaluator,
	"JSONTree":      programs.JSONTree,
	"Deflate":       programs.Deflate,
	"LRU":           programs.LRU,
	"Router":        service.Router,
	"Template":      service.Template,
	"JWT":           service.JWT,
	"Protobuf":      protobuf.Protobuf,
	"RSAVerify":     crypto.RSAVerify,
	"ECDSAVerify":   crypto.ECDSAVerify,
	"AESGCM":        crypto.AESGCM,
}

func compileNative(context.Context, job, []byte) (factory, error) {
	return func(context.Context) (guest, error) { return nativeGo, nil }, nil
}

func (nativeGuest) Filter(e work.Event) (bool, error) { return work.Filter(e), nil }

func (g nativeGuest) Call(name string, n int) (int, error) {
	if f := g[name]; f != nil {
		return f(n), nil
	}
	return 0, errors.ErrUnsupported
}
