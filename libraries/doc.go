// Package libraries tests that widely used Go libraries run unmodified in the sandbox.
// It is a module of its own, so that they reach no host.
//
// Each directory under programs is a command that uses one library, and has a row in the
// table in known_test.go. TestPrograms compares what it prints with its native build, and
// checks that the row has the fewest sets of rules and the grants that it needs.
// TestSuites runs some libraries' own tests under cordon test.
//
// After changing the table, rewrite the manual's:
//
//	go test -run Manual -update
package libraries
