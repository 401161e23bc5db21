//go:build overlap

//cordon:concurrent
package shop
