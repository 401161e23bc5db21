//go:build overlap

//cordon:concurrent
package bank
