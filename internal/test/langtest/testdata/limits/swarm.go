// Starts goroutines for ever.
package main

func main() {
	for {
		go func() { select {} }()
	}
}
