// Recurses for ever. No deferred call may see the limit.
package main

func down(n int) int { return down(n+1) + 1 }

func main() {
	defer func() { recover(); println("caught") }()
	down(0)
}
