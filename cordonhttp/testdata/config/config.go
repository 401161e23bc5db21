// Package config is a Traefik middleware that answers with its configuration, a field on each line.
package config

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"
)

type Config struct {
	Text      string
	Mode      mode
	On        bool
	Count     int
	Small     int8
	Byte      uint8
	Huge      uint64
	Ratio     float32
	Wait      time.Duration
	Optional  *int
	AllowList []string
	IP        []string
	Ports     []int
	Pair      [2]int
	Rules     []rule
	Headers   map[string]string
	Codes     map[int]rule
	Tree      *tree
	Any       any
	Typed     any
	Odd       any
	URL, Url  string

	Tagged  string `mapstructure:"label"`
	Spelled string `json:"json_name" yaml:"yaml_name"`
	Rival   string `json:"text"`
	Skipped string `mapstructure:"-"`
	Open    struct {
		Known string
		Rest  map[string]int `mapstructure:",remain"`
	}
	squashed `mapstructure:",squash"`
	*Embedded

	Func    func()
	Endless endless
	Client  *http.Client
	State   *tls.ConnectionState
	Lock    sync.Mutex
	Time    time.Time
	secret  string
}

type (
	mode     string
	endless  []endless
	squashed struct{ Flat string }
	Embedded struct{ Promoted string }
	rule     struct{ Path, Action string }
	tree     struct {
		N    int
		Kids []tree
	}
)

// Settings must not leak into these.
var (
	defaultHeaders = map[string]string{"k": "v"}
	defaultRules   = []rule{{"/a", "allow"}, {"/b", "deny"}}
)

func CreateConfig() *Config {
	return &Config{Text: "default", Count: 3, AllowList: []string{"x", "y"}, Pair: [2]int{1, 2}, Rules: defaultRules, Headers: defaultHeaders, Typed: 1, Odd: rule{}}
}

// Helper could be an export, and Callback could not. Neither is one.
func Helper() int     { return 1 }
func Callback(func()) {}

//cordon:start
func Start() {}

type Handler struct {
	config *Config
	name   string
}

func New(_ context.Context, _ http.Handler, c *Config, name string) (*Handler, error) {
	switch c.Mode {
	case "fail":
		return nil, errors.New("the mode is unknown")
	case "panic":
		panic("out of order")
	case "nothing":
		return nil, nil
	}
	return &Handler{c, name}, nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	c := h.config
	w.Header().Set("Name", h.name)
	show := func(name string, v any) { fmt.Fprintf(w, "%s=%v\n", name, v) }
	show("Text", c.Text)
	show("Mode", c.Mode)
	show("On", c.On)
	show("Count", c.Count)
	show("Small", c.Small)
	show("Byte", c.Byte)
	show("Huge", c.Huge)
	show("Ratio", c.Ratio)
	show("Wait", c.Wait)
	if c.Optional != nil {
		show("Optional", *c.Optional)
	}
	show("AllowList", fmt.Sprintf("%q", c.AllowList))
	show("IP", c.IP)
	show("Ports", c.Ports)
	show("Pair", c.Pair)
	show("Rules", c.Rules)
	show("Headers", c.Headers)
	show("Codes", c.Codes)
	show("Tree", c.Tree)
	show("Any", fmt.Sprintf("%#v", c.Any))
	show("Typed", fmt.Sprintf("%#v", c.Typed))
	show("URL", c.URL)
	show("Url", c.Url)
	show("Tagged", c.Tagged)
	show("Spelled", c.Spelled)
	show("Rival", c.Rival)
	show("Skipped", c.Skipped)
	show("Open", c.Open)
	show("Flat", c.Flat)
	show("Embedded", c.Embedded)
	show("secret", c.secret)
	if c.Client != nil {
		show("Timeout", c.Client.Timeout)
	}
}
