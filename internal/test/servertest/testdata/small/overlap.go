//go:build overlap

//cordon:concurrent
package small
