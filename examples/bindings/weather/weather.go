// Package weather tells plugins how to call the bindings that the host registers
// by hand. Each method is pinned to a binding's id, and nothing is generated.
package weather

// API is what the host offers to plugins.
//
//cordon:service
type API interface {
	//cordon:id host.weather.currentCelsius
	//cordon:capability weather.current.read HostStateRead
	CurrentCelsius(city string) (int, error)

	//cordon:id host.weather.tomorrowCelsius
	//cordon:capability weather.forecast.read HostStateRead Concurrency
	//cordon:async
	TomorrowCelsius(city string) int
}
