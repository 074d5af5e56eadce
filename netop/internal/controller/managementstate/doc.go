// Package managementstate acts on the settings of Network.operator that are
// about the operator itself: its management state and its log level.
//
// Only the state Unmanaged stops the main pass. Removed removes nothing. It and any unknown
// state set the condition ManagementStateDegraded, which does not feed Degraded.
//
// The log levels Normal, Debug, Trace and TraceAll are the verbosities 2, 4, 6 and 8.
package managementstate
