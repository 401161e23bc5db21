package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/viper"
)

func main() {
	v := viper.New()
	v.SetDefault("server.port", 80)
	v.SetConfigFile("/no-such-directory/app.yaml")
	fmt.Println(v.ReadInConfig())
	fmt.Println(v.ReadConfig(strings.NewReader("server:\n  wait: 2s\n  hosts: [a, b]\n")))
	var config struct {
		Server struct {
			Port  int
			Wait  time.Duration
			Hosts []string
		}
	}
	fmt.Println(v.Unmarshal(&config), config)
}
