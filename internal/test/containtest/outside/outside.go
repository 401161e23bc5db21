// Package outside is the contract between the runaway plugin and its host.
package outside

// A Node can be made deep, cyclic or heavily shared.
type Node struct{ Left, Right *Node }

// API is what the host offers.
//
//cordon:service
type API interface {
	// Start names the program that initialization is to run, if any.
	//
	//cordon:capability outside.read HostStateRead Allocates
	Start() string
	// Touch does nothing.
	//
	//cordon:capability outside.read HostStateRead
	Touch()
	// Record leaves an audit event.
	//
	//cordon:capability outside.write HostStateWrite
	Record(resource string)
	// Refuse always fails, which leaves an audit event too.
	//
	//cordon:capability outside.read HostStateRead
	Refuse() error
	//cordon:capability outside.read HostStateRead
	Tree(root *Node)
	//cordon:capability outside.read HostStateRead
	Texts(texts []string)
	//cordon:capability outside.read HostStateRead
	Table(table map[int]int)
	// Echo returns its argument.
	//
	//cordon:capability outside.read HostStateRead Allocates
	Echo(table map[string]int) map[string]int
}
