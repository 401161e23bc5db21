// Recurses 100,000 frames deep, in main and in a goroutine.
package main

func sum(n int) int {
	if n == 0 {
		return 0
	}
	return n + sum(n-1)
}

type list struct{ next *list }

func build(n int) *list {
	if n == 0 {
		return nil
	}
	return &list{build(n - 1)}
}

func main() {
	result := make(chan *list)
	go func() { result <- build(100_000) }()
	n := 0
	for l := <-result; l != nil; l = l.next {
		n++
	}
	println(sum(100_000), n)
}
