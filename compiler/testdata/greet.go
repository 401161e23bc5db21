package greet

func Hello(name string) string { return "hello, " + name }

func Each(visit func(string)) { visit("hello") }
