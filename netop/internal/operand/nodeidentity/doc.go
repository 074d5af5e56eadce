// Package nodeidentity gives the network daemons of each node a certificate of
// their own, and a webhook that keeps them to that node's objects.
//
// The webhook is registered only once its server has rolled out, its CA exists and, unless
// hosted, bootstrap is complete.
package nodeidentity
