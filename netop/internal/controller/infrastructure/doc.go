// Package infrastructure keeps the virtual IPs and machine networks of an
// on-premises cluster in step between the spec and status of Infrastructure/cluster.
//
// On BareMetal, vSphere, OpenStack, oVirt and Nutanix, the status's lists of API and
// ingress VIPs follow its older single fields. On the first three, VIPs and machine
// networks also flow from the spec to the status, and empty VIP lists in the spec are
// filled from the status. A missing spec block is created, except on vSphere, where the API
// refuses one without a vCenter.
//
// A spec that breaks one of these rules is reported, and nothing is written:
//
//   - The first machine network and the first VIP of each list do not change.
//   - A list has at most one VIP of each IP family, and both lists are equally long.
//   - API and ingress VIPs differ, unless the load balancer is UserManaged.
//   - Each VIP lies in a machine network, if any are given.
package infrastructure
