package main

import (
	"bytes"
	"fmt"
	"time"

	cache "github.com/patrickmn/go-cache"
)

func main() {
	c := cache.New(time.Hour, time.Minute)
	c.Set("brief", "x", time.Millisecond)
	c.SetDefault("count", 1)
	fmt.Println(c.IncrementInt("count", 2))
	time.Sleep(5 * time.Millisecond)
	fmt.Println(c.Get("brief"))
	var saved bytes.Buffer
	other := cache.New(0, 0)
	fmt.Println(c.Save(&saved), other.Load(&saved))
	fmt.Println(other.Get("count"))
}
