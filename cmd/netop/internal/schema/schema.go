// Package schema does to the spec of a Network object what the API server would, by its CRD: it prunes, defaults
// and validates. It is for where no server will. A spec holds each rule to the real server's verdict.
//
// The server's own validator would link a CEL interpreter into a program that runs on every node, and needs CRD files
// that a binary cannot have from their module. Specs are untyped, since the rules tell an empty field from an absent one.
package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/netop/config"
)

// Object is a JSON object, with whole numbers as int64.
type Object = map[string]any

// Finding is a reason for the API server to refuse a spec.
type Finding struct {
	config.Problem

	// Tolerated is set if a cluster might have the spec all the same: its stored object may differ from the old one given.
	Tolerated bool
}

// Admit returns the spec as the server of an API group would store it. old is nil for a new object.
func Admit(group string, spec, old Object, gates []configv1.FeatureGateName) (Object, []Finding) {
	rules, prepare := clusterRules(), dropNulls
	if group != configv1.GroupName {
		noOverlay := slices.Contains(gates, "NoOverlayMode")
		rules, prepare = operatorRules(noOverlay), func(spec any) { prepareOperator(spec, noOverlay) }
	}
	spec = runtime.DeepCopyJSON(spec)
	prepare(spec)
	var stored any
	if old != nil {
		stored = runtime.DeepCopyJSON(old)
		prepare(stored)
	}
	var findings []Finding
	for _, r := range rules {
		each("spec", strings.FieldsFunc(r.path, func(c rune) bool { return c == '.' }), spec, stored, func(field string, value, was any) {
			// The server lets an update keep any value that it does not touch.
			if reflect.DeepEqual(value, was) {
				return
			}
			if message := r.judge(value, was); message != "" {
				findings = append(findings, Finding{config.Problem{Field: field, Message: message}, r.tolerated || r.change != nil})
			}
		})
	}
	return spec, findings
}

// rule is about the values at a path, in which [] stands for each element of a list. A function returns what is wrong, if anything.
type rule struct {
	path  string
	check func(value any) string
	// change is asked only if there was a value before.
	change    func(value, was any) string
	tolerated bool
}

func (r rule) judge(value, was any) string {
	switch {
	case r.check != nil:
		return r.check(value)
	case was != nil:
		return r.change(value, was)
	}
	return ""
}

func each(field string, path []string, value, was any, visit func(field string, value, was any)) {
	switch {
	case value == nil:
	case len(path) == 0:
		visit(field, value, was)
	case path[0] != "[]":
		each(field+"."+path[0], path[1:], at(value, path[0]), at(was, path[0]), visit)
	case !reflect.DeepEqual(value, was):
		for n, element := range list(value) {
			each(fmt.Sprintf("%s[%d]", field, n), path[1:], element, nil, visit)
		}
	}
}

// at is nil unless value has something at a dotted path.
func at(value any, path string) any {
	object, _ := value.(Object)
	found, _, _ := unstructured.NestedFieldNoCopy(object, strings.Split(path, ".")...)
	return found
}

func list(value any) []any {
	elements, _ := value.([]any)
	return elements
}

func dropNulls(value any) {
	for _, element := range list(value) {
		dropNulls(element)
	}
	object, _ := value.(Object)
	for name, field := range object {
		switch {
		case name == "observedConfig" || name == "unsupportedConfigOverrides": // they take anything
		case field == nil:
			delete(object, name)
		default:
			dropNulls(field)
		}
	}
}

func prepareOperator(spec any, noOverlay bool) {
	dropNulls(spec)
	if config, _ := at(spec, ovn).(Object); !noOverlay {
		for _, gated := range []string{"transport", "noOverlayConfig", "bgpManagedConfig"} {
			delete(config, gated)
		}
	}
	for path, defaults := range map[string]Object{
		"":                         {"logLevel": "Normal", "operatorLogLevel": "Normal", "disableNetworkDiagnostics": false},
		ovn:                        {"ipsecConfig": Object{"mode": "Disabled"}},
		ovn + ".gatewayConfig":     {"routingViaHost": false},
		ovn + ".bgpManagedConfig":  {"asNumber": int64(64512)},
		ovn + ".policyAuditConfig": {"destination": "null", "maxFileSize": int64(50), "maxLogFiles": int64(5), "rateLimit": int64(20), "syslogFacility": "local0"},
		"migration.features":       {"egressFirewall": true, "egressIP": true, "multicast": true},
	} {
		object, _ := spec.(Object)
		if path != "" {
			object, _ = at(spec, path).(Object)
		}
		for name, value := range defaults {
			if object != nil && object[name] == nil {
				object[name] = value
			}
		}
	}
}
