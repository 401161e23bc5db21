package metrics

// All lists no metric, and Read knows none.
func All() []Description { return nil }

//cordon:absent
func Read(samples []Sample) {
	for i := range samples {
		samples[i].Value = Value{}
	}
}

func (v Value) Float64Histogram() *Float64Histogram {
	panic("called Float64Histogram on non-Float64Histogram metric value")
}
