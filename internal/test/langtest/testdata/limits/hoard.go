// Keeps all that it allocates. No deferred call may see the limit.
package main

func main() {
	defer func() { recover(); println("caught") }()
	for s := "x"; ; {
		s += s
	}
}
