package main

import (
	"fmt"
	"time"

	"gopkg.in/yaml.v3"
)

type Limits struct {
	Wait  time.Duration
	Ports []uint16 `yaml:",flow"`
}

type Shout string

func (s *Shout) UnmarshalYAML(n *yaml.Node) error {
	*s = Shout(n.Value + "!")
	return nil
}

type Config struct {
	Name    Shout
	Limits  `yaml:",inline"`
	Started time.Time
	Hosts   map[string]*struct {
		Weight float32 `yaml:"w"`
		Pair   [2]bool
	}
	Rest any
}

const document = `
name: demo
wait: 1m30s
ports: [80, 0x1bb]
started: 2024-02-29T12:00:00Z
hosts:
  a: &base {w: 0.5, pair: [true, false]}
  b:
    <<: *base
    w: 2
rest:
  - {1: one, two: ~}
  - |
    two
    lines
`

func main() {
	var c Config
	err := yaml.Unmarshal([]byte(document), &c)
	text, err2 := yaml.Marshal(c)
	fmt.Printf("%s%#v %v %v\n", text, c.Rest, err, err2)
	fmt.Println(yaml.Unmarshal([]byte("ports: [x, 70000]"), &c), yaml.Unmarshal([]byte("a: [b"), &c))
}
