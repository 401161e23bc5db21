package guest

// A Replacement says how a package of the standard library differs in a kernel.
// Its patch, if it has one, applies in every case.
type Replacement struct {
	Reason string
	// Whole says that the package of the same path under std stands in for it.
	Whole bool
	// Sealed keeps GOROOT's declarations only for others to type-check against: a
	// build that reaches one of its functions is refused, and init does not run.
	// Keep lists exceptions: files, functions, methods (as T.M) and variables.
	Sealed bool
	Keep   []string
	// Hollow lists files whose functions work only on what no kernel can get, such as an
	// open socket. Each is given a body that panics, so that its callers build.
	Hollow []string
	// Tags are build tags for this package alone.
	Tags []string
	// Omit lists files of GOROOT to leave out.
	Omit []string
	// Absent lists imports that mean the package of that name under internal/absent.
	Absent []string
	// Rewrite lists pairs of old and new text within a line of GOROOT's files. It
	// leads a call to the patch, where superseding the whole caller would mean copying it.
	Rewrite []string
	// Since names the first release that has the package, if some supported one lacks it.
	Since string
	// Instead is the remedy that a refusal gives.
	Instead string
}

// Replacements is the table of all changes to the standard library, by import path.
var Replacements = map[string]Replacement{
	// Go's own runtime, and what is built on it.
	"runtime":              {Whole: true, Reason: "manages threads and raw memory"},
	"reflect":              {Whole: true, Reason: "reads Go's type descriptors and raw memory"},
	"sync":                 {Whole: true, Reason: "parks goroutines in Go's scheduler"},
	"sync/atomic":          {Reason: "is assembly, and casts pointers", Omit: []string{"value.go"}},
	"iter":                 {Reason: "Pull switches coroutines in Go's scheduler"},
	"unique":               {Whole: true, Reason: "needs weak pointers"},
	"weak":                 {Whole: true, Reason: "needs Go's collector"},
	"internal/reflectlite": {Whole: true, Reason: "reads Go's type descriptors"},
	"internal/race":        {Whole: true, Reason: "imports Go's type descriptors"},
	"internal/godebug":     {Whole: true, Reason: "gets its values from Go's runtime"},
	"runtime/debug":        {Reason: "controls Go's collector"},
	"runtime/metrics":      {Reason: "measures Go's runtime"},
	"runtime/pprof":        {Reason: "profiles Go's runtime", Rewrite: []string{"abi.FuncPCABIInternal(lostProfileEvent)", "0"}},
	"runtime/trace":        {Reason: "traces Go's runtime", Hollow: []string{"subscribe.go"}},
	"runtime/coverage":     {Reason: "reads the counters of Go's compiler", Sealed: true, Instead: useGoTest},
	"testing/cryptotest":   {Reason: "reaches into package testing by linkname", Sealed: true, Instead: useGoTest},
	"testing/synctest":     {Reason: "controls Go's scheduler", Sealed: true, Instead: useGoTest},

	// Leaves in assembly or unsafe.
	"bytes":                {Reason: "Equal converts to strings, which would copy"},
	"errors":               {Reason: "Join's message is made with unsafe"},
	"hash/maphash":         {Reason: "hashes with Go's runtime", Omit: []string{"maphash_purego.go"}, Rewrite: []string{"abi.EscapeNonString(", "_ = ("}},
	"maps":                 {Reason: "Clone is in Go's runtime"},
	"math":                 {Reason: "casts floats to bits; the IR has instructions for those, roots and rounding"},
	"math/bits":            {Reason: "its errors are in Go's runtime; the IR counts and rotates bits"},
	"slices":               {Reason: "finds overlap by pointer arithmetic"},
	"strings":              {Reason: "Builder casts bytes to a string, and Repeat counts on that being free", Rewrite: []string{"b.WriteString(b.String()[:", "b.Write(b.buf[:"}},
	"internal/bytealg":     {Reason: "is assembly", Omit: []string{"compare_native.go", "equal_native.go", "indexbyte_native.go"}},
	"internal/strconv":     {Reason: "casts floats to bits"},
	"internal/stringslite": {Reason: "Clone casts bytes to a string"},

	// Types made at run time.
	"encoding/json/v2": {
		Reason: "makes map and slice types for scratch space", Since: "go1.27",
		Rewrite: []string{"reflect.MapOf(", "keySetType(", "reflect.MakeSlice(reflect.SliceOf(", "makeScratch(("},
	},

	// Random numbers and cryptography.
	"math/rand":                      {Reason: "its source is Go's runtime"},
	"math/rand/v2":                   {Reason: "its source is Go's runtime"},
	"internal/chacha8rand":           {Reason: "is assembly; it also holds the source that the host seeds", Omit: []string{"chacha8_generic.go"}},
	"crypto/rand":                    {Reason: "fails through Go's runtime"},
	"crypto/subtle":                  {Reason: "sets a processor mode"},
	"crypto/fips140":                 {Reason: "keeps its mode in Go's scheduler", Sealed: true, Keep: []string{"Version"}},
	"crypto/internal/constanttime":   {Reason: "has a function that only Go's compiler implements"},
	"crypto/internal/boring/sig":     {Reason: "is assembly"},
	"crypto/internal/fips140":        {Reason: "keeps its indicator in Go's scheduler"},
	"crypto/internal/fips140/alias":  {Reason: "finds overlap by pointer arithmetic"},
	"crypto/internal/fips140/bigmod": {Reason: "counts on wide multiplication and a carry flag for its speed"},
	"crypto/internal/fips140/sha256": {Reason: "the engine has the processor's instructions for it"},
	"crypto/internal/fips140/subtle": {Reason: "casts bytes to words"},
	"crypto/internal/fips140/drbg":   {Reason: "gathers entropy from the system", Sealed: true, Keep: []string{"rand.go"}},
	"crypto/internal/fips140hash":    {Reason: "reaches into crypto/sha3 by linkname"},

	// Cryptography that the host's routines do.
	"crypto/internal/fips140/aes":         {Reason: "counts on the processor's instructions for its modes"},
	"crypto/internal/fips140/aes/gcm":     {Reason: "counts on the processor's instructions"},
	"crypto/internal/fips140/ecdh":        {Reason: "a shared secret on P-256 needs the routine's constant-time form", Rewrite: []string{"p.ScalarMult(p, k.d)", "multiplyForX(p, k.d)"}},
	"crypto/internal/fips140/ecdsa":       {Reason: "its own inversion is slower than the host's power"},
	"crypto/internal/fips140/nistec":      {Reason: "counts on assembly for P-256"},
	"crypto/internal/fips140/nistec/fiat": {Reason: "counts on wide multiplication and a carry flag for its speed"},

	// The operating system.
	"time":        {Reason: "the clock is an extern, timers are in Go's scheduler, and Local is UTC", Omit: []string{"sleep.go", "tick.go"}},
	"time/tzdata": {Reason: "registers itself by linkname; it is the only source of zones"},
	"syscall":     {Reason: "makes system calls; no file exists, and the environment starts empty", Omit: []string{"env_unix.go"}},
	"os":          {Reason: "keeps descriptors; only the standard streams are open", Omit: []string{"file_wasip1.go"}, Hollow: []string{"dir_unix.go", "removeall_at.go", "root_unix.go", "root_openat.go"}},
	"os/exec":     {Reason: "starts processes"},
	"os/signal":   {Reason: "gets signals from Go's runtime; none ever comes"},
	"plugin":      {Reason: "loads machine code"},
	"internal/poll": {
		Reason: "waits for descriptors",
		Hollow: []string{"fd_mutex.go", "fd_poll_runtime.go", "fd_posix.go", "fd_fsync_posix.go", "fd_unix.go", "fd_wasip1.go"},
	},

	// Debugging output, which would cost a parser a capability.
	"encoding/gob": {Reason: "prints before it panics", Rewrite: []string{"fmt.Fprintf(os.Stderr, ", "_ = fmt.Sprintf("}},
	"go/printer":   {Reason: "prints before it panics", Rewrite: []string{"fmt.Fprintf(os.Stderr, ", "_ = fmt.Sprintf("}},
	"net/mail":     {Reason: "logs behind a variable that is never set", Rewrite: []string{"log.Printf(format, args...)", "_ = args"}},

	// Logging.
	"log":          {Reason: "the standard logger writes to the host's, which stamps the time"},
	"log/slog":     {Reason: "the default handler writes to the host's logger, and Value casts pointers"},
	"log/internal": {Reason: "it holds the externs that log and log/slog share"},

	// The network.
	"net": {
		Reason: "opens sockets, and asks name servers",
		Hollow: []string{"fd_fake.go", "fd_wasip1.go", "file_wasip1.go", "net_fake.go", "dnsclient_unix.go", "dnsconfig_unix.go", "conf.go"},
	},
	"net/http": {
		Reason: "opens sockets; a Transport asks the host instead, warnings are dropped, and the ResponseWriter is another package's",
		Tags:   []string{"nethttpomithttp2"}, Rewrite: []string{"log.Printf(", "dropWarning(", "requestTooLarge()", "RequestTooLarge()"},
	},
	"net/http/httputil":  {Reason: "DumpRequestOut sends through a Transport, to a connection of its own"},
	"mime":               {Reason: "reads the system's tables of types; only those of Go are known"},
	"mime/multipart":     {Reason: "keeps large forms in temporary files, and uses linkname", Absent: []string{"os"}},
	"internal/absent/os": {Whole: true, Reason: "a small form needs no files, so reading one deserves no warning"},
	"crypto/x509":        {Reason: "reads the system's roots; there are none"},
}

const useGoTest = "that needs go test"
