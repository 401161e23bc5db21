// Package fleet keeps the same plugins running on many hosts, through NATS JetStream.
package fleet
