package rollout_test

import (
	"testing"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/rollout"
	"example.com/netop/render"
)

const (
	old, now, next = "4.21.9", "4.22.0", "4.22.10"
	single, dual   = "single-stack", "dual-stack"
)

type change = func(*appsv1.DaemonSet)

// daemonSet has rolled out on 20 nodes, unless changed.
func daemonSet(version, family string, changes ...change) *appsv1.DaemonSet {
	ds := &appsv1.DaemonSet{ObjectMeta: metadata(version, family), Status: appsv1.DaemonSetStatus{ObservedGeneration: 2}}
	pods(20, 20, 20)(ds)
	for _, apply := range changes {
		apply(ds)
	}
	return ds
}

func metadata(version, family string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: "test", Generation: 2, Annotations: map[string]string{marks.VersionAnnotation: version, rollout.FamilyAnnotation: family}}
}

func pods(desired, updated, available int32) change {
	return func(ds *appsv1.DaemonSet) {
		s := &ds.Status
		s.DesiredNumberScheduled, s.UpdatedNumberScheduled, s.NumberAvailable, s.NumberUnavailable = desired, updated, available, desired-available
	}
}

func annotated(key, value string) change {
	return func(ds *appsv1.DaemonSet) { ds.Annotations[key] = value }
}

func unobserved(ds *appsv1.DaemonSet) { ds.Generation++ }

var (
	midway = pods(20, 10, 18)
	reboot = pods(20, 20, 19)
	hung   = annotated(marks.RolloutHungAnnotation, "")
)

func deployment(version, family string, updated int32) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metadata(version, family),
		Status:     appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: updated, AvailableReplicas: 2},
	}
}

func TestDaemonSetProgress(t *testing.T) {
	for name, row := range map[string]struct {
		changes                   []change
		oldPods, rolling, settled bool
	}{
		"done":                        {nil, false, false, true},
		"no nodes":                    {[]change{pods(0, 0, 0)}, false, false, true},
		"old pods":                    {[]change{pods(20, 19, 20)}, true, true, false},
		"a pod is down":               {[]change{reboot}, false, true, false},
		"nothing is available yet":    {[]change{func(ds *appsv1.DaemonSet) { ds.Status.NumberAvailable = 0 }}, false, true, false},
		"stale status":                {[]change{unobserved}, true, true, false},
		"hung with a tenth behind":    {[]change{hung, pods(29, 27, 26)}, true, true, true},
		"hung with more behind":       {[]change{hung, pods(29, 26, 26)}, true, true, false},
		"hung with one of few behind": {[]change{hung, pods(3, 2, 2)}, true, true, true},
		"hung with two of few behind": {[]change{hung, pods(3, 1, 2)}, true, true, false},
		"hung with every pod down":    {[]change{hung, pods(20, 20, 0)}, false, true, false},
		"the rollout before hung":     {[]change{hung, reboot, unobserved}, true, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			ds := daemonSet(now, single, row.changes...)
			NewWithT(t).Expect([]bool{rollout.DaemonSetHasOldPods(ds), rollout.DaemonSetRolling(ds), rollout.DaemonSetSettled(ds)}).
				To(Equal([]bool{row.oldPods, row.rolling, row.settled}))
		})
	}
	NewWithT(t).Expect([]bool{rollout.DaemonSetHasOldPods(nil), rollout.DaemonSetRolling(nil), rollout.DaemonSetSettled(nil)}).To(Equal([]bool{false, true, false}))
}

func TestDeploymentProgress(t *testing.T) {
	type status = appsv1.DeploymentStatus
	for name, row := range map[string]struct {
		status  status
		rolling bool
	}{
		"done":                {status{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 2, AvailableReplicas: 2}, false},
		"scaled to nothing":   {status{ObservedGeneration: 2}, false},
		"old pods":            {status{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 2}, true},
		"a pod is down":       {status{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 2, AvailableReplicas: 1}, true},
		"stale status":        {status{ObservedGeneration: 1, Replicas: 2, UpdatedReplicas: 2, AvailableReplicas: 2}, true},
		"between old and new": {status{ObservedGeneration: 2, UnavailableReplicas: 1}, true},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(rollout.DeploymentRolling(&appsv1.Deployment{ObjectMeta: metadata(now, single), Status: row.status})).To(Equal(row.rolling))
		})
	}
	NewWithT(t).Expect(rollout.DeploymentRolling(nil)).To(BeTrue())
}

func TestOrder(t *testing.T) {
	const done, rolling = 2, 1
	var (
		pulled      = daemonSet(now, "")
		both        = rollout.Order{}
		nodeFirst   = rollout.Order{HoldControlPlane: true, Step: "Upgrading"}
		downgrade   = rollout.Order{HoldNode: true, Step: "Downgrading"}
		family      = rollout.Order{HoldNode: true, Step: "Changing"}
		pull        = rollout.Order{HoldNode: true, PrePull: true, Step: "Pulling"}
		pullAndHold = rollout.Order{HoldNode: true, HoldControlPlane: true, PrePull: true, Step: "Pulling"}
	)
	for name, row := range map[string]struct {
		node   *appsv1.DaemonSet
		plane  *appsv1.Deployment
		puller *appsv1.DaemonSet
		want   rollout.Order
	}{
		"install":               {nil, nil, nil, both},
		"install, rolling":      {daemonSet(now, dual, pods(20, 0, 0)), deployment(now, dual, rolling), nil, both},
		"node reboot":           {daemonSet(now, dual, reboot), deployment(now, dual, done), nil, both},
		"node deleted":          {nil, deployment(old, single, done), nil, both},
		"control plane deleted": {daemonSet(now, dual), nil, nil, both},

		"family: start":                 {daemonSet(now, single), deployment(now, single, done), nil, family},
		"family: control plane rolling": {daemonSet(now, single), deployment(now, dual, rolling), nil, family},
		"family: control plane done":    {daemonSet(now, single), deployment(now, dual, done), nil, both},
		"family: change undone":         {daemonSet(now, dual), deployment(now, single, rolling), nil, family},
		"family: not recorded":          {daemonSet(now, ""), deployment(now, single, done), nil, both},
		"family: ahead of an upgrade":   {daemonSet(old, single), deployment(old, single, done), nil, family},
		"family: then the upgrade":      {daemonSet(old, single), deployment(now, dual, done), nil, pull},

		"upgrade: start":                {daemonSet(old, dual), deployment(old, dual, done), nil, pullAndHold},
		"upgrade: pulling":              {daemonSet(old, dual), deployment(old, dual, done), daemonSet(now, "", midway), pullAndHold},
		"upgrade: puller's stale":       {daemonSet(old, dual), deployment(old, dual, done), daemonSet(now, "", unobserved), pullAndHold},
		"upgrade: another was pulled":   {daemonSet(old, dual), deployment(old, dual, done), daemonSet(next, ""), pullAndHold},
		"upgrade: pull hung on a node":  {daemonSet(old, dual), deployment(old, dual, done), daemonSet(now, "", hung, reboot), nodeFirst},
		"upgrade: no node can pull":     {daemonSet(old, dual), deployment(old, dual, done), daemonSet(now, "", hung, pods(20, 20, 0)), pullAndHold},
		"upgrade: many cannot pull":     {daemonSet(old, dual), deployment(old, dual, done), daemonSet(now, "", hung, pods(20, 20, 17)), pullAndHold},
		"upgrade: the only node cannot": {daemonSet(old, dual), deployment(old, dual, done), daemonSet(now, "", hung, pods(1, 1, 0)), pullAndHold},
		"upgrade: only an old pod runs": {daemonSet(old, dual), deployment(old, dual, done), daemonSet(now, "", hung, pods(2, 1, 1)), pullAndHold},
		"upgrade: one of two pulled":    {daemonSet(old, dual), deployment(old, dual, done), daemonSet(now, "", hung, pods(2, 2, 1)), nodeFirst},
		"upgrade: node deleted":         {nil, deployment(old, dual, done), nil, nodeFirst},
		"upgrade: new nodes all down":   {daemonSet(now, dual, hung, pods(1, 1, 0)), deployment(old, dual, done), nil, nodeFirst},
		"upgrade: pulled":               {daemonSet(old, dual), deployment(old, dual, done), pulled, nodeFirst},
		"upgrade: node's status stale":  {daemonSet(now, dual, unobserved), deployment(old, dual, done), pulled, nodeFirst},
		"upgrade: an earlier hang":      {daemonSet(now, dual, hung, unobserved), deployment(old, dual, done), nil, nodeFirst},
		"upgrade: nodes rolling":        {daemonSet(now, dual, midway), deployment(old, dual, done), nil, nodeFirst},
		"upgrade: nodes hung early":     {daemonSet(now, dual, hung, midway), deployment(old, dual, done), nil, nodeFirst},
		"upgrade: nodes hung near done": {daemonSet(now, dual, hung, pods(20, 18, 18)), deployment(old, dual, done), nil, both},
		"upgrade: nodes done":           {daemonSet(now, dual), deployment(old, dual, done), pulled, both},
		"upgrade: no nodes":             {daemonSet(now, dual, pods(0, 0, 0)), deployment(old, dual, done), nil, both},
		"upgrade: from a candidate":     {daemonSet(now+"-rc.2", dual), deployment(now+"-rc.2", dual, done), pulled, nodeFirst},

		"downgrade: start":                 {daemonSet(next, dual), deployment(next, dual, done), nil, downgrade},
		"downgrade: control plane rolling": {daemonSet(next, dual), deployment(now, dual, rolling), nil, downgrade},
		"downgrade: control plane done":    {daemonSet(next, dual), deployment(now, dual, done), nil, pull},
		"downgrade: pulled":                {daemonSet(next, dual), deployment(now, dual, done), pulled, both},

		"no control plane: family":          {daemonSet(now, single), nil, nil, family},
		"no control plane: downgrade":       {daemonSet(next, dual), nil, nil, downgrade},
		"no control plane: upgrade":         {daemonSet(old, dual), nil, pulled, rollout.Order{HoldControlPlane: true, DelayControlPlane: true, Step: "Upgrading"}},
		"no control plane: the pull hangs":  {daemonSet(old, dual), nil, daemonSet(now, "", hung, pods(20, 20, 0)), pull},
		"no control plane: install, midway": {daemonSet(now, dual, midway), nil, nil, both},

		"node newer, control plane older": {daemonSet(next, dual), deployment(old, dual, done), pulled, both},
		"node older, control plane newer": {daemonSet(old, dual), deployment(next, dual, done), pulled, both},
		"only the control plane is newer": {daemonSet(now, dual, midway), deployment(next, dual, done), nil, both},
		"unparsable":                      {daemonSet("latest", dual), deployment(old, dual, done), pulled, both},
		"unparsable, not pulled":          {daemonSet("latest", dual), deployment("", dual, done), nil, pull},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			got := rollout.Next(&rollout.Live{Node: row.node, ControlPlane: row.plane, PrePuller: row.puller}, rollout.Target{Version: now, Family: dual})
			if row.want.Step != "" {
				g.Expect(got.Step).To(And(HavePrefix(row.want.Step), ContainSubstring("waits for")))
				got.Step = row.want.Step
			}
			g.Expect(got).To(Equal(row.want))
		})
	}
}

func TestIPsec(t *testing.T) {
	type (
		machines = render.IPsecMachines
		want     = rollout.IPsec
	)
	var (
		full, external, off = &operv1.IPsecConfig{Mode: "Full"}, &operv1.IPsecConfig{Mode: "External"}, &operv1.IPsecConfig{Mode: "Disabled"}

		plain      = daemonSet(now, single)
		rebooting  = daemonSet(now, single, reboot)
		encrypting = daemonSet(now, single, annotated(rollout.IPsecEnabledAnnotation, "true"))
		stopping   = annotated(rollout.IPsecStoppingAnnotation, "true")
		installed  = machines{Ours: true, RolledOut: true}
	)
	const step = "Turning IPsec off between the nodes: its daemons stay until DaemonSet ovnkube-node has rolled out"
	for name, row := range map[string]struct {
		config   *operv1.IPsecConfig
		node     *appsv1.DaemonSet
		machines machines
		hosted   bool
		want     want
	}{
		"never on":              {nil, plain, machines{OperatorReady: true}, false, want{}},
		"never on, node reboot": {off, rebooting, machines{OperatorReady: true}, false, want{}},

		"on: machine config operator busy": {full, nil, machines{}, false, want{Encrypt: true, Host: true, Containerized: true}},
		"on: start":                        {full, plain, machines{OperatorReady: true}, false, want{Encrypt: true, MachineConfigs: true, Host: true, Containerized: true}},
		"on: without a mode":               {&operv1.IPsecConfig{}, encrypting, installed, false, want{Encrypt: true, MachineConfigs: true, Host: true}},
		"on: pools updating":               {full, encrypting, machines{Ours: true}, false, want{Encrypt: true, MachineConfigs: true, Host: true, Containerized: true}},
		"on: the user's MachineConfigs":    {full, encrypting, machines{Users: true, RolledOut: true, OperatorReady: true}, false, want{Encrypt: true, Host: true}},
		"on: hosted":                       {full, nil, machines{}, true, want{Encrypt: true, Containerized: true}},

		"off: start":                  {off, encrypting, installed, false, want{MachineConfigs: true, Host: true, Frozen: true, Step: step}},
		"off: status stale":           {off, daemonSet(now, single, stopping, unobserved), installed, false, want{MachineConfigs: true, Host: true, Frozen: true, Step: step}},
		"off: nodes rolling, hosted":  {off, daemonSet(now, single, stopping, midway), machines{}, true, want{Containerized: true, Frozen: true, Step: step}},
		"off: begun by upstream":      {off, daemonSet(now, single, midway), installed, false, want{MachineConfigs: true, Host: true, Frozen: true}},
		"off: before MachineConfigs":  {off, encrypting, machines{OperatorReady: true}, false, want{Host: true, Containerized: true, Frozen: true, Step: step}},
		"off: nodes done":             {off, daemonSet(now, single, stopping), installed, false, want{}},
		"off: hosted node reboot":     {off, rebooting, machines{}, true, want{Containerized: true, Frozen: true}},
		"off: turned on again midway": {full, daemonSet(now, single, stopping, midway), installed, false, want{Encrypt: true, MachineConfigs: true, Host: true}},

		"external":              {external, plain, machines{OperatorReady: true}, false, want{MachineConfigs: true}},
		"external: from Full":   {external, encrypting, installed, false, want{MachineConfigs: true, Host: true, Frozen: true, Step: step}},
		"external: node reboot": {external, rebooting, installed, false, want{MachineConfigs: true, Host: true, Frozen: true}},
		"external: hosted":      {external, plain, machines{}, true, want{}},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(rollout.NextIPsec(&rollout.Live{Node: row.node, IPsec: row.machines}, row.config, row.hosted)).To(Equal(row.want))
		})
	}
}

func TestDefaultMasquerade(t *testing.T) {
	g := NewWithT(t)
	recorded := func(value string) *rollout.Live {
		return &rollout.Live{Node: daemonSet(now, single, annotated(rollout.MasqueradeAnnotation, value))}
	}
	g.Expect(rollout.DefaultMasquerade(&rollout.Live{})).To(WithTransform(rollout.Masquerade.String, Equal("169.254.0.0/17,fd69::/112")))
	g.Expect(rollout.DefaultMasquerade(&rollout.Live{Node: daemonSet(now, single)})).To(BeZero())
	g.Expect(rollout.DefaultMasquerade(&rollout.Live{DefaultMasquerade: new("")})).To(BeZero())
	g.Expect(rollout.DefaultMasquerade(recorded("fd70::/112, 169.254.8.0/21"))).To(Equal(rollout.Masquerade{IPv4: "169.254.8.0/21", IPv6: "fd70::/112"}))
	g.Expect(rollout.DefaultMasquerade(recorded("fd70::/112"))).To(WithTransform(rollout.Masquerade.String, Equal("fd70::/112")))
	g.Expect(rollout.DefaultMasquerade(recorded("169.254.0.0"))).Error().To(MatchError(ContainSubstring(rollout.MasqueradeAnnotation)))
}

// A later release goes on with a rollout from these annotations of the live workloads.
func TestStoredAnnotationsKeepTheirNames(t *testing.T) {
	NewWithT(t).Expect([]string{rollout.FamilyAnnotation, rollout.IPsecEnabledAnnotation, rollout.IPsecStoppingAnnotation, rollout.MasqueradeAnnotation}).To(Equal([]string{
		"networkoperator.openshift.io/ip-family-mode",
		"networkoperator.openshift.io/ipsec-enabled",
		"networkoperator.openshift.io/ipsec-stopping",
		"networkoperator.openshift.io/default-masquerade-network-cidrs",
	}))
}
