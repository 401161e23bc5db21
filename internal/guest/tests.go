package guest

import (
	"io/fs"
	"strings"
)

// KerneltestPath is the import path of the SDK's fakes.
const KerneltestPath = SDKPath + "/kerneltest"

// A TestChange says how a package differs in a kernel of tests from what it is in
// any other. Its patch, if it has one, supersedes that of its [Replacement].
type TestChange struct {
	Reason string
	// Whole says that the package of the same path under test stands in for it.
	Whole bool
	// Native chooses its files as for a build outside the sandbox.
	Native bool
	// Fake says that the change applies only to tests that import kerneltest.
	Fake bool
	// Serving says that the change applies only to tests that start a server.
	Serving bool
	// Undo lists files of its patch to leave out, and hollow files that keep their bodies.
	Undo []string
	// Instead is the remedy that a refusal gives.
	Instead string
}

// TestChanges is the table of all such changes, by import path.
var TestChanges = map[string]TestChange{
	"testing":  {Whole: true, Reason: "needs flags, files, signals and the clock", Instead: "benchmarks and coverage need go test"},
	"os":       {Reason: "tests read their testdata"},
	"net":      {Serving: true, Reason: "Go has a loopback network in memory for this platform", Undo: []string{"socket.go", "fd_fake.go", "net_fake.go"}},
	"net/http": {Serving: true, Reason: "a Transport dials that network, and not the host", Undo: []string{"host.go"}},

	SDKPath:            {Reason: "there is no host, so a service is the context's fake"},
	KerneltestPath:     {Native: true, Reason: "is written for go test; types are exposed by their directives"},
	SDKPath + "/store": {Native: true, Reason: "the context has a store in memory"},
	SDKPath + "/web":   {Fake: true, Reason: "the context's handler answers"},
	SDKPath + "/files": {Fake: true, Reason: "a mount is a test's temporary directory, which is in memory"},
}

// TestSource returns the directory of a package that is [TestChange.Whole].
func TestSource(path string) fs.FS { return subdirectory(source, "test/"+path) }

// TestPatch returns the directory of the patch that a package has in tests, or nil.
func TestPatch(path string) fs.FS {
	return subdirectory(source, "_testpatch/"+strings.TrimPrefix(path, Module+"/"))
}
