package dryrun

import (
	"encoding/json"
	"slices"

	"example.com/cmd/netop/internal/schema"
)

// serverDefaults are the JSON that the API server gives a field of an operand, by its name or by its parent's and its own.
var serverDefaults = map[string]string{
	"dnsPolicy": `"ClusterFirst"`, "restartPolicy": `"Always"`, "schedulerName": `"default-scheduler"`, "terminationGracePeriodSeconds": "30",
	"spec.securityContext": "{}", "imagePullPolicy": `"IfNotPresent"`, "terminationMessagePath": `"/dev/termination-log"`, "terminationMessagePolicy": `"File"`,
	"failureThreshold": "3", "periodSeconds": "10", "successThreshold": "1", "timeoutSeconds": "1", "httpGet.scheme": `"HTTP"`,
	"fieldRef.apiVersion": `"v1"`, "defaultMode": "420", "hostPath.type": `""`, "expirationSeconds": "3600", "ports.protocol": `"TCP"`,
	"revisionHistoryLimit": "10", "progressDeadlineSeconds": "600", "sessionAffinity": `"None"`, "spec.type": `"ClusterIP"`,
	"subjects.apiGroup": `"rbac.authorization.k8s.io"`, "roleRef.apiGroup": `"rbac.authorization.k8s.io"`,
	"rules.scope": `"*"`, "resourceRules.scope": `"*"`, "matchPolicy": `"Equivalent"`, "failurePolicy": `"Fail"`, "service.port": "443",
	"webhooks.namespaceSelector": "{}", "matchConstraints.namespaceSelector": "{}", "objectSelector": "{}", "webhooks.timeoutSeconds": "10",
	"relabelings.action": `"replace"`, "metricRelabelings.action": `"replace"`, "spec.conversion": `{"strategy":"None"}`,
}

// keepDefaults puts back what result has lost of live, if the server would fill it in again. An apply loses such
// fields inside the lists and structures that it replaces whole.
func keepDefaults(parent string, result, live any) {
	switch result := result.(type) {
	case schema.Object:
		was, _ := live.(schema.Object)
		for name, old := range was {
			if now, present := result[name]; present {
				keepDefaults(name, now, old)
			} else if text, _ := json.Marshal(old); old == nil || string(text) == serverDefaults[name] || string(text) == serverDefaults[parent+"."+name] {
				result[name] = old
			}
		}
	case []any:
		was, _ := live.([]any)
		for n, element := range result {
			if name := nameOf(element); name != "" {
				n = slices.IndexFunc(was, func(old any) bool { return nameOf(old) == name })
			}
			if n >= 0 && n < len(was) {
				keepDefaults(parent, element, was[n])
			}
		}
	}
}

func nameOf(element any) string {
	object, _ := element.(schema.Object)
	name, _ := object["name"].(string)
	return name
}
