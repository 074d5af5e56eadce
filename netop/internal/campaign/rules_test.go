package campaign

import (
	"errors"
	"fmt"

	"example.com/netop/internal/names"
	"example.com/netop/internal/rollout"
)

// rule judges what happened between two looks. No slow rollout moves between a
// write and the look that follows it, so a step taken too early cannot be missed.
type rule func(before, now *world) error

func usualRules() []rule {
	return []rule{upgradeOrder, familyOrder, ipsecOrder, recordStays, staysAvailable, neverDegraded, versionComesLast}
}

// changed tells whether a workload that existed has a new value of an annotation.
func changed(before, now *world, key workloadKey, annotation string) bool {
	was, is := before.workloads[key], now.workloads[key]
	return was.exists && is.exists && was.annotations[annotation] != is.annotations[annotation]
}

func upgradeOrder(before, now *world) error {
	node, controlPlane := now.workloads[ovnNode], now.workloads[ovnControlPlane]
	if changed(before, now, ovnControlPlane, names.VersionAnnotation) && (node.version() != controlPlane.version() || !node.ready) {
		return errors.New("the control plane was upgraded before the nodes")
	}
	pulled := func(w *world) bool {
		return w.workloads[prePuller].ready && w.workloads[prePuller].version() == node.version()
	}
	if changed(before, now, ovnNode, names.VersionAnnotation) && !pulled(before) && !pulled(now) {
		return errors.New("the nodes were upgraded before they had the image")
	}
	return nil
}

func familyOrder(before, now *world) error {
	node, controlPlane := now.workloads[ovnNode], now.workloads[ovnControlPlane]
	if changed(before, now, ovnNode, rollout.FamilyAnnotation) &&
		(controlPlane.annotations[rollout.FamilyAnnotation] != node.annotations[rollout.FamilyAnnotation] || !controlPlane.ready) {
		return errors.New("the nodes changed IP family before the control plane")
	}
	return nil
}

func ipsecOrder(before, now *world) error {
	node := now.workloads[ovnNode]
	removed := before.workloads[ipsecDaemons].exists && !now.workloads[ipsecDaemons].exists || now.machineConfigs < before.machineConfigs
	if removed && (now.network[encryption()] == "true" || !node.updated) {
		return errors.New("IPsec was removed from nodes that still encrypt")
	}
	return nil
}

func recordStays(before, now *world) error {
	if before.record.UID != "" && (now.record.UID != before.record.UID || now.record.Data["applied"] == "") {
		return errors.New("the applied record was lost")
	}
	if !now.installed && before.record.UID == "" && now.record.UID == "" && before.workloads[ovnNode].exists {
		return errors.New("the network runs without an applied record")
	}
	return nil
}

func staysAvailable(before, now *world) error {
	fell := func(was, is map[string]condition) bool {
		return was["Available"].status == "True" && is["Available"].status != "True"
	}
	if fell(before.conditions, now.conditions) || fell(before.operatorConditions, now.operatorConditions) {
		return errors.New("the Available condition fell back")
	}
	return nil
}

// neverDegraded can be absolute, since the operator's clock stands still while anything fails.
func neverDegraded(_, now *world) error {
	for _, degraded := range []condition{now.conditions["Degraded"], now.operatorConditions["Degraded"]} {
		if degraded.status == "True" {
			return fmt.Errorf("a passing fault showed as Degraded: %s", degraded.detail)
		}
	}
	return nil
}

func versionComesLast(before, now *world) error {
	// A crash can come between Available and the version, so the workloads decide.
	if before.conditions["Available"].status != "True" && now.conditions["Available"].status == "True" {
		for _, key := range []workloadKey{ovnNode, ovnControlPlane, multus} {
			if w := now.workloads[key]; !before.installed && w.exists && !w.ready {
				return fmt.Errorf("the operator was Available before %s had rolled out", key.name)
			}
		}
	}
	if now.version == before.version {
		return nil
	}
	for key, w := range now.workloads {
		if w.tracked && w.version() != now.version {
			return fmt.Errorf("version %s was reported early: %s has %s", now.version, key.name, w.version())
		}
	}
	critical := []workloadKey{ovnNode, ovnControlPlane, multus}
	if now.workloads[sdnNode].exists {
		critical = []workloadKey{sdnNode, multus}
	}
	for _, key := range critical {
		// In an upgrade the last pod may still be starting, which cannot be told from a reboot.
		if w, installing := now.workloads[key], !before.installed; !w.updated || installing && !w.ready {
			return fmt.Errorf("version %s was reported early: %s has not rolled out", now.version, key.name)
		}
	}
	return nil
}
