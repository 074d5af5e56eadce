package main_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/cmd/netop/internal/diagnose"
)

type explained struct {
	Causes     []diagnose.Cause
	Migrations []diagnose.Migration
	Notes      []string
}

const (
	inOperator  = "namespaces/openshift-network-operator/"
	inOVN       = "namespaces/openshift-ovn-kubernetes/"
	inCluster   = "cluster-scoped-resources/"
	networkFile = inCluster + "operator.openshift.io/networks/cluster.yaml"
	poolsFile   = inCluster + "machineconfiguration.openshift.io/machineconfigpools.yaml"
	gatheredOVN = `clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}], serviceNetwork: [172.30.0.0/16], defaultNetwork: {type: OVNKubernetes, ovnKubernetesConfig: {%s}}, `
)

// gatheredList is as oc writes one.
func gatheredList(apiVersion, kind string, items ...string) string {
	text := "---\napiVersion: " + apiVersion + "\nitems:\n"
	for _, item := range items {
		text += fmt.Sprintf("- apiVersion: %s\n  kind: %s\n  %s\n", apiVersion, kind, strings.ReplaceAll(item, "\n", "\n  "))
	}
	return text + "kind: " + kind + "List\nmetadata:\n  resourceVersion: \"9\"\n"
}

// gatheredDaemons are DaemonSets by name, each with the number of its three pods that are available.
func gatheredDaemons(available map[string]int) string {
	var items []string
	for name, n := range available {
		items = append(items, fmt.Sprintf(`metadata: {name: %s, namespace: openshift-ovn-kubernetes, labels: {networkoperator.openshift.io/generates-operator-status: stand-alone}}
spec: {selector: {matchLabels: {app: %[1]s}}}
status: {desiredNumberScheduled: 3, currentNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: %d, numberUnavailable: %d}`, name, n, 3-n))
	}
	return gatheredList("apps/v1", "DaemonSet", items...)
}

// gatheredCluster has the fields of Network.operator's spec and of the record, and further files.
func gatheredCluster(spec, applied string, more map[string]string) map[string]string {
	files := map[string]string{
		"timestamp": "2026-12-01\n",
		networkFile: operatorHeader + "spec: {" + spec + "}\n",
		inCluster + "config.openshift.io/infrastructures.yaml": gatheredList("config.openshift.io/v1", "Infrastructure",
			"metadata: {name: cluster}\nstatus: {platformStatus: {type: BareMetal}}"),
		inOperator + "core/configmaps.yaml": gatheredList("v1", "ConfigMap",
			"metadata: {name: applied-cluster, namespace: openshift-network-operator}\ndata:\n  applied: |\n    "+jsonOf("{"+applied+"}"),
			"metadata: {name: mtu, namespace: openshift-network-operator}\ndata: {mtu: \"1500\"}"),
		inOVN + "apps/daemonsets.yaml": gatheredDaemons(map[string]int{"ovnkube-node": 3}),
	}
	maps.Copy(files, more)
	return files
}

func below(prefix string, files map[string]string, change func(string) string) map[string]string {
	moved := map[string]string{}
	for name, content := range files {
		moved[prefix+name] = change(content)
	}
	return moved
}

func unchanged(text string) string { return text }

func archiveOf(folder, format string) string {
	GinkgoHelper()
	var packed bytes.Buffer
	if zipped, compressed := zip.NewWriter(&packed), gzip.NewWriter(&packed); format == "zip" {
		Expect(zipped.AddFS(os.DirFS(folder))).To(Succeed())
		Expect(zipped.Close()).To(Succeed())
	} else {
		entries := tar.NewWriter(compressed)
		Expect(entries.AddFS(os.DirFS(folder))).To(Succeed())
		Expect(entries.Close()).To(Succeed())
		Expect(compressed.Close()).To(Succeed())
	}
	return fileWith("must-gather."+format, packed.String())
}

func explain(files map[string]string) explained {
	GinkgoHelper()
	return decoded[explained](run("status", "-o", "json", "--from", folderWith(files)), 0)
}

var _ = Describe("A gathered cluster", func() {
	running := fmt.Sprintf(gatheredOVN, "mtu: 1400")
	files := gatheredCluster(running, running, nil)
	const mustGather = "must-gather.local.7/quay-io-image-sha256-1/"
	const ipsec = `{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"ipsecConfig":{"mode":"Full"}}}}}`

	It("gives validate its configuration, its record, its platform and its nodes' MTU", func() {
		Expect(decoded[verdict](run("validate", "-o", "json", "--from", folderWith(files), "-p", ipsec), 0)).To(And(
			HaveField("Platform", "BareMetal"), HaveField("Warnings", ConsistOf(HaveField("Message", ContainSubstring("host MTU of 1500"))))))
		Expect(validated(operatorYAML, "-f", folderWith(files)).Verdict).To(Equal("unsafe"))
		Expect(validated(`{"spec":{"logLevel":"Loud"}}`, "--from", folderWith(files)).Errors).To(ConsistOf(problem("spec.logLevel", "Loud")))
	})

	It("does not hold the MTU to a probe that a migration has outdated", func() {
		jumbo := fmt.Sprintf(gatheredOVN, "mtu: 8900")
		Expect(validated(localGateway, "--from", folderWith(gatheredCluster(jumbo, jumbo, nil))).Warnings).To(BeEmpty())
		down := gatheredCluster(jumbo, jumbo, map[string]string{inOVN + "apps/daemonsets.yaml": gatheredDaemons(map[string]int{"ovnkube-node": 0})})
		Expect(validated(localGateway, "--from", folderWith(down)).Warnings).To(ConsistOf(HaveField("Message", ContainSubstring("no node will come up"))))
		noted := gatheredCluster(jumbo, jumbo, map[string]string{inOperator + "core/configmaps/applied-history.yaml": "apiVersion: v1\nkind: ConfigMap\n" +
			`metadata: {name: applied-history, namespace: openshift-network-operator}` + "\n" + `data: {v1: '{"hostMTU":9000}'}`})
		Expect(validated(ipsec, "--from", folderWith(noted)).Warnings).To(ConsistOf(HaveField("Message", ContainSubstring("host MTU of 9000"))))
	})

	DescribeTable("gives the same result",
		func(path func() string) {
			for _, command := range []string{"validate", "status"} {
				want := run(command, "-o", "json", "--from", folderWith(files))
				Expect(want.Status).To(BeZero(), want.Stderr)
				Expect(run(command, "-o", "json", "--from", path())).To(Equal(want))
			}
		},
		Entry("as a tar.gz", func() string { return archiveOf(folderWith(below(mustGather, files, unchanged)), "tar.gz") }),
		Entry("as a zip from macOS", func() string {
			packed := below(mustGather, files, unchanged)
			packed["__MACOSX/"+mustGather+inCluster+"operator.openshift.io/networks/._cluster.yaml"] = "\x00\x05"
			return archiveOf(folderWith(packed), "zip")
		}),
		Entry("beside what another image gathered", func() string {
			packed := below(mustGather, files, unchanged)
			packed["must-gather.local.7/timestamp"], packed["must-gather.local.7/other/"+networkFile] = "", operatorYAML
			return folderWith(packed)
		}),
		Entry("with CRLF, in UTF-16", func() string {
			return folderWith(below("", files, func(text string) string { return asUTF16(strings.ReplaceAll(text, "\n", "\r\n")) }))
		}),
		Entry("as JSON", func() string { return folderWith(below("", files, jsonOf)) }),
	)

	DescribeTable("is refused",
		func(mention string, path func() string) { expectFailure(run("validate", "--from", path()), mention) },
		Entry("if it is none", "holds nothing that", func() string { return folderWith(map[string]string{"a.yaml": bothYAML}) }),
		Entry("if it is a manifest", "neither a folder nor", func() string { return fileWith("a.yaml", bothYAML) }),
		Entry("without the Network", "was not gathered", func() string { return folderWith(map[string]string{inOVN + "core/pods.yaml": ""}) }),
		Entry("if there are two", "several gathered folders", func() string {
			both := below("monday/", files, unchanged)
			maps.Copy(both, below("friday/", files, unchanged))
			return folderWith(both)
		}),
		Entry("for an archive that is cut off", "cannot be read to its end", func() string {
			whole, err := os.ReadFile(archiveOf(folderWith(files), "tar.gz"))
			Expect(err).NotTo(HaveOccurred())
			return fileWith("cut.tar.gz", string(whole[:len(whole)/2]))
		}),
		Entry("for a list that is cut off", "configmaps.yaml: is cut short", func() string {
			cut, _, _ := strings.Cut(files[inOperator+"core/configmaps.yaml"], "kind: ConfigMapList")
			return folderWith(gatheredCluster(running, running, map[string]string{inOperator + "core/configmaps.yaml": cut}))
		}),
		Entry("for a file that is empty", "cluster.yaml: is empty", func() string {
			return folderWith(gatheredCluster(running, running, map[string]string{networkFile: ""}))
		}),
		Entry("for lines that end in CR", "end lines with LF", func() string {
			return folderWith(below("", files, strings.NewReplacer("\n", "\r").Replace))
		}),
		Entry("for aliases of aliases", "cluster.yaml: line", func() string {
			return folderWith(gatheredCluster(running, running, map[string]string{networkFile: aliasBomb()}))
		}),
	)

	Describe("shows why pods are down", func() {
		pod := func(n int, status string) string {
			return fmt.Sprintf("metadata: {name: node-pod-%d, namespace: openshift-ovn-kubernetes, uid: u%[1]d, labels: {app: ovnkube-node}}\n"+
				"spec: {nodeName: worker-%[1]d}\nstatus: {%s}", n, status)
		}
		container := func(fields string) string {
			return "containerStatuses: [{name: fine, ready: true}, {name: ovnkube, " + fields + "}]"
		}
		crashed := func(message string) string {
			return container(`restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, reason: Error, message: "` + message + `"}}`)
		}
		with := func(pods ...string) map[string]string {
			return gatheredCluster(running, running, map[string]string{
				inOVN + "apps/daemonsets.yaml": gatheredDaemons(map[string]int{"ovnkube-node": 1}),
				inOVN + "core/pods.yaml":       gatheredList("v1", "Pod", pods...),
				inOVN + "core/events.yaml": gatheredList("v1", "Event",
					"metadata: {name: e, namespace: openshift-ovn-kubernetes}\ntype: Warning\nreason: FailedMount\nmessage: secret not found\ninvolvedObject: {kind: Pod, name: node-pod-8, uid: u8}"),
				inCluster + "core/nodes/worker-9.yaml": "{apiVersion: v1, kind: Node, metadata: {name: worker-9}, status: {conditions: [{type: Ready, status: Unknown, message: Kubelet stopped}]}}",
			})
		}

		It("grouped by cause, with the command to run next", func() {
			files := with(pod(1, crashed(`starting\nF1201 09:00:01 7 MTU too small on worker-1 via http://me:hunter2@proxy`)),
				pod(2, crashed(`starting\nF1201 09:04:57 9 MTU too small on worker-2 via http://me:hunter2@proxy`)), pod(3, crashed("no route")),
				pod(4, `conditions: [{type: Ready, status: "True"}]`))
			Expect(run("status", "--from", folderWith(files)).Stdout).To(ContainSubstring(`
Causes:
  DaemonSet openshift-ovn-kubernetes/ovnkube-node: CrashLoopBackOff of container ovnkube in 2 pods
    pod node-pod-1 on node worker-1, 4 restarts
    pod node-pod-2 on node worker-2, 4 restarts
    last ended with exit code 1 (Error)
    | starting
    | F1201 09:00:01 7 MTU too small on worker-1 via http://me:***@proxy
    next: oc -n openshift-ovn-kubernetes logs node-pod-1 -c ovnkube --previous
  DaemonSet openshift-ovn-kubernetes/ovnkube-node: CrashLoopBackOff of container ovnkube in 1 pod
    pod node-pod-3 on node worker-3, 4 restarts
`))
		})

		DescribeTable("for", func(n int, status, reason, message, next string) {
			Expect(explain(with(pod(n, status))).Causes).To(ConsistOf(And(
				HaveField("Reason", reason), HaveField("Message", message), HaveField("Next", HaveSuffix(next)), HaveField("Pods", HaveLen(1)))))
		},
			Entry("a container between two back-offs", 1, container("state: {terminated: {exitCode: 137, reason: OOMKilled}}"), "CrashLoopBackOff", "", "-c ovnkube"),
			Entry("an init container", 1, "initC"+crashed("")[1:], "CrashLoopBackOff", "", "-c ovnkube --previous"),
			Entry("an image", 1, container("state: {waiting: {reason: ErrImagePull, message: manifest unknown}}"), "ImagePullBackOff", "manifest unknown", "describe pod node-pod-1"),
			Entry("no room", 1, `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no cpu}]`, "Unschedulable", "no cpu", "describe pod node-pod-1"),
			Entry("a volume", 8, "phase: Pending, "+container("state: {waiting: {reason: ContainerCreating}}"), "FailedMount", "secret not found", "describe pod node-pod-8"),
			Entry("a silent node", 9, crashed("stale"), "NodeNotReady", "Kubelet stopped", "describe node worker-9"),
			Entry("an eviction", 1, "phase: Failed, reason: Evicted, message: disk", "Evicted", "disk", "describe pod node-pod-1"),
		)

		It("but takes a restart after a reboot for no crash, and a slow start for no cause until the rollout hangs", func() {
			files := with(pod(1, container("restartCount: 3, state: {running: {}}, lastState: {terminated: {exitCode: 255, reason: Unknown}}")))
			Expect(explain(files).Causes).To(BeEmpty())
			const daemons = inOVN + "apps/daemonsets.yaml"
			files[daemons] = edited(files[daemons], "labels:", `annotations: {networkoperator.openshift.io/rollout-hung: ""}, labels:`)
			Expect(explain(files).Causes).To(ConsistOf(And(HaveField("Reason", "NotReady"), HaveField("Next", HaveSuffix("logs node-pod-1 -c ovnkube")))))
		})
	})
})
