// Package contracttest tests contracts from end to end: a host with generated
// glue calls a compiled plugin, which calls the host back.
package contracttest
