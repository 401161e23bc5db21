package testing

import "time"

// The rest of Go's API, so that benchmarks type-check. A build that reaches one of these is refused.

type B struct {
	common
	N int
}

type PB struct{}

type BenchmarkResult struct {
	N                   int
	T                   time.Duration
	Bytes               int64
	MemAllocs, MemBytes uint64
	Extra               map[string]float64
}

type Cover struct {
	Mode            string
	Counters        map[string][]uint32
	Blocks          map[string][]CoverBlock
	CoveredPackages string
}

type CoverBlock struct {
	Line0       uint32
	Col0        uint16
	Line1       uint32
	Col1, Stmts uint16
}

type InternalBenchmark struct {
	Name string
	F    func(b *B)
}

type InternalExample struct {
	Name      string
	F         func()
	Output    string
	Unordered bool
}

type InternalFuzzTarget struct {
	Name string
	Fn   func(f *F)
}

type InternalTest struct {
	Name string
	F    func(*T)
}

type (
	matcher  = func(pat, str string) (bool, error)
	testDeps any
)

func (*common) Chdir(string)                      { panic(0) }
func (*B) Elapsed() time.Duration                 { panic(0) }
func (*B) Loop() bool                             { panic(0) }
func (*B) ReportAllocs()                          { panic(0) }
func (*B) ReportMetric(float64, string)           { panic(0) }
func (*B) ResetTimer()                            { panic(0) }
func (*B) Run(string, func(b *B)) bool            { panic(0) }
func (*B) RunParallel(func(*PB))                  { panic(0) }
func (*B) SetBytes(int64)                         { panic(0) }
func (*B) SetParallelism(int)                     { panic(0) }
func (*B) StartTimer()                            { panic(0) }
func (*B) StopTimer()                             { panic(0) }
func (*PB) Next() bool                            { panic(0) }
func (BenchmarkResult) AllocedBytesPerOp() int64  { panic(0) }
func (BenchmarkResult) AllocsPerOp() int64        { panic(0) }
func (BenchmarkResult) MemString() string         { panic(0) }
func (BenchmarkResult) NsPerOp() int64            { panic(0) }
func (BenchmarkResult) String() string            { panic(0) }
func Benchmark(func(b *B)) BenchmarkResult        { panic(0) }
func RegisterCover(Cover)                         { panic(0) }
func RunBenchmarks(matcher, []InternalBenchmark)  { panic(0) }
func RunExamples(matcher, []InternalExample) bool { panic(0) }
func RunTests(matcher, []InternalTest) bool       { panic(0) }

func Main(matcher, []InternalTest, []InternalBenchmark, []InternalExample) { panic(0) }

func MainStart(testDeps, []InternalTest, []InternalBenchmark, []InternalFuzzTarget, []InternalExample) *M {
	panic(0)
}
