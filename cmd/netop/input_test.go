package main_test

import (
	endian "encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

const unrelatedYAML = `apiVersion: v1
kind: Secret
metadata: {name: cluster, labels: {a: b, a: c}}
stringData: {password: hunter2}
`

func jsonOf(text string) string {
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return string(converted)
}

func listOf(items ...string) string {
	text := "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: \"\"}\nitems:\n"
	for _, item := range items {
		text += "- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n"
	}
	return text
}

// fromCluster adds what "oc get -o yaml --show-managed-fields" does.
func fromCluster(text string) string {
	return edited(text, "  name: cluster\n", `  name: cluster
  creationTimestamp: "2026-01-05T09:00:00Z"
  generation: 4
  resourceVersion: "8812"
  managedFields:
  - {manager: cluster-bootstrap, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {".": {}}}}
`) + "status:\n  networkType: Other\n  fromANewerRelease: true\n"
}

func asUTF16(text string) string {
	encoded, _ := endian.Append(nil, endian.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
	return string(encoded)
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

var _ = Describe("Input", func() {
	DescribeTable("gives the same result as the clean file",
		func(text string) {
			Expect(validated(text)).To(Equal(validated(bothYAML)))
		},
		Entry("as JSON objects in a row", jsonOf(clusterYAML)+"\n\t"+strings.ReplaceAll(jsonOf(operatorYAML), "/", `\/`)),
		Entry("as JSON documents", jsonOf(clusterYAML)+"\n---\n"+jsonOf(operatorYAML)),
		Entry("as a List", listOf(operatorYAML, "apiVersion: v1\nkind: Secret", clusterYAML)),
		Entry("as a JSON List", jsonOf(listOf(operatorYAML, clusterYAML))),
		Entry("as the API server's list", clusterYAML+"---\n"+
			`{apiVersion: operator.openshift.io/v1, kind: NetworkList, items: [{spec: {defaultNetwork: {ovnKubernetesConfig: {genevePort: 6082}}}}]}`),
		Entry("from a cluster", listOf(fromCluster(clusterYAML), fromCluster(operatorYAML))),
		Entry("with CRLF", strings.ReplaceAll(bothYAML, "\n", "\r\n")),
		Entry("with a BOM", "\ufeff"+bothYAML),
		Entry("as JSON with a BOM", "\ufeff"+jsonOf(clusterYAML)+jsonOf(operatorYAML)),
		Entry("as PowerShell redirects it", asUTF16(bothYAML)),
		Entry("with comments and empty documents", "# ours\n---\n---\n"+edited(bothYAML, "23", "23 # per node", "---", "--- # next")+"...\n---\n"),
		Entry("with anchors, and an override of a merged key", edited(bothYAML,
			"  name: cluster", "  name: cluster\n  annotations: {type: &type OVNKubernetes}",
			"networkType: OVNKubernetes", "networkType: *type",
			"  - cidr: 10.128.0.0/14", "  - <<: {cidr: 10.128.0.0/14, hostPrefix: 20}")),
		Entry("among other objects", unrelatedYAML+"---\n"+bothYAML),
		Entry("twice over", bothYAML+"---\n"+jsonOf(operatorYAML)),
		Entry("in another letter case", edited(bothYAML, "OVNKubernetes", "ovnkubernetes")),
	)

	It("may be a folder with other things in it, several -f, or what a shell makes of a pattern", func() {
		want := run("validate", "-o", "json", "-f", fileWith("clean.yaml", bothYAML))
		folder := folderWith(map[string]string{
			"02-config.yml": clusterYAML, "03, operator.JSON": jsonOf(operatorYAML), "secret.yaml": unrelatedYAML,
			"values.yaml": "replicas: 3", "patch.json": `[{"op": "add"}]`, "README.md": "{{", ".state.json": "{{", "empty.yaml": "",
		})
		Expect(os.Mkdir(filepath.Join(folder, "old.yaml"), 0o700)).To(Succeed())
		first, second := filepath.Join(folder, "02-config.yml"), filepath.Join(folder, "03, operator.JSON")
		Expect(run("validate", "-o", "json", "-f", folder)).To(Equal(want))
		Expect(run("validate", "-o", "json", "-f", first, "-f", second)).To(Equal(want))
		Expect(run("validate", "-o", "json", "-f", first, second)).To(Equal(want))
		expectFailure(run("validate", "-f", first, "-f", filepath.Join(folder, "empty.yaml")), "empty.yaml: is empty")
	})

	DescribeTable("is refused with the file and the cause",
		func(text string, mentions ...string) {
			out := run("validate", "-f", fileWith("mine.yaml", text))
			expectFailure(out, append(mentions, "mine.yaml: ")...)
			Expect(out.Stderr).NotTo(ContainSubstring("hunter2"))
		},
		Entry("for every misspelt field", edited(bothYAML, "hostPrefix", "hostprefix", "genevePort", "genvePort"),
			`"spec.clusterNetwork[0].hostprefix"`, `"spec.defaultNetwork.ovnKubernetesConfig.genvePort"`),
		Entry("for a misspelt field in a List", listOf(clusterYAML, edited(operatorYAML, "spec:", "specs:")), `items[1]: unknown field "specs"`),
		Entry("for a duplicate field", bothYAML+"      genevePort: 6083\n", `line 21: "spec.defaultNetwork.ovnKubernetesConfig.genevePort": duplicate`),
		Entry("for a duplicate field in JSON", edited(jsonOf(clusterYAML), `"hostPrefix"`, `"hostPrefix":24,"hostPrefix"`),
			`duplicate field "spec.clusterNetwork[0].hostPrefix"`),
		Entry("for a Network hidden by a forgotten separator", bothYAML+unrelatedYAML, "put --- between"),
		Entry("for a document after an end marker", clusterYAML+"...\n"+operatorYAML, "line"),
		Entry("for a key that kubectl and YAML read differently", edited(clusterYAML, "hostPrefix: 23", "hostPrefix: 23\n    <<: {hostPrefix: 20}"), "move << above"),
		Entry("for a quoted number", edited(clusterYAML, "23", `"23"`), `"spec.clusterNetwork.hostPrefix": wrong type: got string, want a whole number`),
		Entry("for a negative number", edited(bothYAML, "6082", "-1"), "genevePort", "from 0"),
		Entry("for a string in place of a list", edited(clusterYAML, "\n  - 172", " 172"), `"spec.serviceNetwork"`, "want a list"),
		Entry("for a number in place of a string", operatorYAML+"  logLevel: 4\n", `"spec.logLevel"`, "want a string"),
		Entry("for broken YAML, by its line in the file", bothYAML+"\tmtu: 1\n", "not valid YAML", "line 2"),
		Entry("for JSON that is cut off", jsonOf(clusterYAML)[:60], "not valid YAML or JSON"),
		Entry("for a misspelt kind", clusterYAML+"---\n"+edited(operatorYAML, "kind: Network", "kind: Netwrk"), `"Netwrk"`),
		Entry("for a misspelt group", clusterYAML+"---\n"+edited(operatorYAML, "operator.", "operators."), "operators.openshift.io/v1"),
		Entry("for another name", edited(clusterYAML, "name: cluster", "name: mine"), `"metadata.name"`),
		Entry("for a bare spec", "networkType: OVNKubernetes", `"kind": is missing`),
		Entry("for plain text", "hunter2", "where an object is expected"),
		Entry("for no Network", unrelatedYAML, "found no Network"),
		Entry("for nothing at all", "", "found no Network"),
		Entry("for lists without end", listOf(listOf(listOf(listOf(listOf(clusterYAML))))), "nested"),
		Entry("for aliases of aliases", aliasBomb(), "aliases expand"),
		Entry("for many aliases of one long string", "a: &a "+strings.Repeat("x", 1<<20)+"\nb: ["+strings.Repeat("*a, ", 90)+"]", "aliases expand"),
		Entry("for merges of merges", strings.NewReplacer("[x, x]", "{x: 1}", " [*", " {<<: [*", "]\n", "]}\n").Replace(aliasBomb()), "aliases expand"),
		Entry("for many merges of one wide mapping", "a: &a {"+strings.Repeat("k: 1, ", 5000)+"}\nb: {k: 1, <<: ["+strings.Repeat("*a, ", 50000)+"]}", "aliases expand"),
		Entry("for merges nested in place", "a: "+strings.Repeat("{<<: ", 5000)+"{}"+strings.Repeat("}", 5000), "nested more than"),
		Entry("for an alias of itself", "a: &a [*a]", "aliases expand"),
	)

	It("is refused if two objects conflict", func() {
		folder := folderWith(map[string]string{"a.yaml": bothYAML, "b.yaml": edited(operatorYAML, "6082", "6083")})
		expectFailure(run("validate", "-f", folder), "a.yaml", `b.yaml: "spec.defaultNetwork.ovnKubernetesConfig.genevePort": conflicts`)
	})

	It("may have 2 MiB, and no more", func() {
		full := jsonOf(clusterYAML) + strings.Repeat(" ", 2<<20-len(jsonOf(clusterYAML)))
		Expect(validated(full).Verdict).To(Equal("ok"))
		expectFailure(run("validate", "-f", fileWith("big.json", full+" ")), "big.json: is over the limit of 2 MiB")
		expectFailure(run("validate", "-f", folderWith(map[string]string{"a.yaml": operatorYAML, "big.json": full + " "})), "big.json: is over the limit")
	})

	Describe("for --previous", func() {
		const applied = `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],"fromANewerRelease":1,` +
			`"defaultNetwork":{"type":"OVNKubernetes","ovnKubernetesConfig":{"mtu":1234,"genevePort":6082}}}`
		record := func(value string) string {
			quoted, _ := json.Marshal(value)
			return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: applied-cluster, namespace: openshift-network-operator}\ndata:\n  applied: " + string(quoted) + "\n"
		}

		DescribeTable("may be",
			func(text string) {
				Expect(validated(bothYAML, "--previous", fileWith("before", text)).ovn().MTU).To(HaveValue(BeEquivalentTo(1234)))
			},
			Entry("the applied-cluster ConfigMap", record(applied)),
			Entry("the ConfigMap among the Network objects, which it outranks", listOf(clusterYAML, record(applied), operatorYAML)),
			Entry("the ConfigMap's value", applied),
			Entry("the Network objects", bothYAML+"      mtu: 1234\n"),
		)

		DescribeTable("is never taken for a first install",
			func(text, mention string) {
				expectFailure(invocation{stdin: bothYAML}.run("validate", "-f", "-", "--previous", fileWith("before", text)), "before: ", mention)
			},
			Entry("when empty", "", "neither the applied-cluster ConfigMap"),
			Entry("when the record is empty", record(""), `"data.applied": is missing`),
			Entry("when the record is cut off", record(applied[:40]), `"data.applied"`),
		)
	})
})
