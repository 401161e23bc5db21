// Package parker leaves goroutines behind.
package parker

func Park(n int) {
	never, started := make(chan int), make(chan bool)
	for range n {
		go func() {
			started <- true
			<-never
		}()
		<-started
	}
}

func Spin() {
	for {
	}
}
