// Package fleet keeps the same plugins running on many hosts, through NATS JetStream.
//
// [Connect] and [New] give a [Fleet]. An operator calls [Fleet.Create] once, and then [Fleet.Push],
// [Fleet.Rollback], [Fleet.Remove] and [Fleet.Status], or has the command cordon-fleet do so.
// A host calls [Fleet.Join], and gets a server that follows the fleet. Anyone may [Publish] an
// event to every host, or [Enqueue] it for one.
//
// JetStream does all replication, ordering and agreement. What it holds is untrusted: a host bounds
// what it reads, checks each package's hash and signature, and grants nothing beyond its own policy.
// Hosts' reports are believed, but their text is escaped.
//
// docs/fleet.md is the manual.
package fleet
