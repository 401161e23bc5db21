package signal

// No signal comes to a kernel, so no goroutine has to wait for one.
func loop()                {}
func signalWaitUntilIdle() {}

var ignored [numSig]bool

//cordon:absent
func enableSignal(sig int)       { ignored[sig] = false }
func disableSignal(int)          {}
func ignoreSignal(sig int)       { ignored[sig] = true }
func signalIgnored(sig int) bool { return ignored[sig] }
