package status

import (
	"encoding/json"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
)

// Annotations of the ClusterOperator. Upstream reads and writes them too, so
// their JSON, Go field names included, must not change.
const (
	lastSeenAnnotation       = "network.operator.openshift.io/last-seen-state"
	machineConfigsAnnotation = "network.operator.openshift.io/rendered-machineconfig-state"
)

type lastSeen struct {
	DaemonsetStates   []storedState[appsv1.DaemonSetStatus]
	DeploymentStates  []storedState[appsv1.DeploymentStatus]
	StatefulsetStates []storedState[appsv1.StatefulSetStatus]
	InstallComplete   *bool
}

type storedState[S any] struct {
	ClusterName, Namespace, Name string
	LastSeenStatus               S
	LastChangeTime               time.Time
}

type storedMachineConfigs struct{ RenderedMachineConfig []MachineConfig }

func annotationOf(operator *configv1.ClusterOperator, key string) string {
	if operator == nil {
		return ""
	}
	return operator.Annotations[key]
}

// readAnnotation takes an unreadable value as empty: it must not stop status for good.
func readAnnotation[T any](operator *configv1.ClusterOperator, key string) T {
	var value, empty T
	if json.Unmarshal([]byte(annotationOf(operator, key)), &value) != nil {
		return empty
	}
	return value
}

func readLastSeen(operator *configv1.ClusterOperator) lastSeen {
	return readAnnotation[lastSeen](operator, lastSeenAnnotation)
}

// installed falls back on Available, since older releases did not store the flag.
func (l lastSeen) installed(published conditions) bool {
	if l.InstallComplete != nil {
		return *l.InstallComplete
	}
	return published.isTrue(available)
}

// sighting is a critical workload's status, and since when it has been so.
type sighting struct {
	status any
	since  time.Time
}

func (l lastSeen) sightings() map[Workload]sighting {
	found := map[Workload]sighting{}
	addSightings(found, kindDaemonSet, l.DaemonsetStates)
	addSightings(found, kindDeployment, l.DeploymentStates)
	addSightings(found, kindStatefulSet, l.StatefulsetStates)
	return found
}

func addSightings[S any](to map[Workload]sighting, kind string, states []storedState[S]) {
	for _, s := range states {
		w := Workload{Cluster: s.ClusterName, Kind: kind, Namespace: s.Namespace, Name: s.Name, Critical: true}
		to[w] = sighting{status: s.LastSeenStatus, since: s.LastChangeTime}
	}
}

func newLastSeen(order []liveWorkload, sightings map[Workload]sighting, installed bool) lastSeen {
	return lastSeen{
		DaemonsetStates:   statesOf[appsv1.DaemonSetStatus](order, sightings),
		DeploymentStates:  statesOf[appsv1.DeploymentStatus](order, sightings),
		StatefulsetStates: statesOf[appsv1.StatefulSetStatus](order, sightings),
		InstallComplete:   &installed,
	}
}

func statesOf[S any](order []liveWorkload, sightings map[Workload]sighting) []storedState[S] {
	states := []storedState[S]{}
	for _, w := range order {
		seen := sightings[w.Workload]
		if status, ok := seen.status.(S); ok {
			states = append(states, storedState[S]{w.Cluster, w.Namespace, w.Name, status, seen.since.UTC()})
		}
	}
	return states
}
