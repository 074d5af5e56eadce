// Package campaign has only tests. They take netop through installs and changes on a real
// API server while it is crashed, refused, misinformed and cut off, and require the same
// cluster as an undisturbed run. They are built on [example.com/envtest/campaign].
//
//	go test ./netop/internal/campaign                                     # a seeded sample
//	go test ./netop/internal/campaign -v -timeout 2h -parallel 4 -seeds 1 # all of it
//
// -seeds N runs every story under every disturbance, the seeded ones N times, and -seed is
// the first. A seed fixes which requests fail and when a crash comes, but not the order of
// concurrent requests. -run 'Campaign/hosted/cut_watches' picks one run, and -events prints
// each change and the operator's log.
//
// # Stories
//
// Each run plays a story on a fresh cluster with two nodes.
//
//   - standalone: install, upgrade, an MTU migration and its end, dual stack, IPsec on and
//     off, and features on and then off while users have objects of their kinds.
//   - hosted: install and upgrade on AWS, with faults on the connections to both clusters.
//   - migration and live: install 4.16 with OpenShiftSDN, migrate to OVN-Kubernetes,
//     offline or live, and roll back.
//
// The main workloads and the worker pool roll out one pod at a time, each when the operator
// has done all that it will. There is no resync, so a lost event leaves the run stuck.
//
// To add one, extend stories(). A step names a new release, an administrator's edit or
// users' objects, and lists in changes what it may change of the ranges, the MTU and the
// IPsec mode.
//
// # Disturbances
//
// Each hits every step of its run: a crash after every change, one crash, failing requests,
// cut watches, lagging watches, a restart of the API server, and a load balancer with no
// back end. The sysctl allowlist's DaemonSet is no cause for a crash, since every process
// makes it anew. The operator's clock stands still while anything fails, so every fault is
// a passing one.
//
// Lost state hits the upgrade, the MTU migration and the IPsec changes, whenever the step
// starts to wait for something else. Each object that a pass reads back is deleted, or
// stripped of its labels, annotations, owners and field managers, half of the time while
// the operator is down. A workload is deleted at one stage of a run only, since that
// changes the stages after it.
//
// # What is checked
//
// After each write that bears on it:
//
//   - An upgrade pulls the image, then moves the nodes, then the control plane. A change of
//     IP family moves the control plane first.
//   - IPsec's daemons and MachineConfigs go only once no node encrypts.
//   - The applied record is never lost, and no range, MTU or IPsec mode changes unless the
//     step asks for it, and then once.
//   - In a migration, one plugin's objects or the other's hold each of the user's rules and
//     addresses, and neither holds any other.
//   - Available never falls back and Degraded is never True. Neither Available nor the
//     version is reported before the workloads have rolled out.
//
// After each step, no wanted object was deleted, users' custom resources are still there,
// no failure is outstanding, and every object equals that of the undisturbed run.
//
// The sample also shows that these checks can fail, with operators whose rollout order is
// broken.
package campaign
