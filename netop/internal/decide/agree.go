package decide

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/netop/render"
)

// agrees tells whether another operator's workload shows the settings that ours has. Its record
// has only the spec. The images, the proxy, the overrides, the feature gates and a hosted control
// plane's placement may have changed since its last pass, and it may have been holding the workload back.
func agrees(workload *unstructured.Unstructured, inherited *render.Inherited) bool {
	template, err := typedTemplateOf(workload)
	ours, theirs := &template.Spec, &inherited.Template.Spec
	if ours.ServiceAccountName == "" && ours.DeprecatedServiceAccount != "" { // that field does not change a workload that exists
		ours.ServiceAccountName = theirs.ServiceAccountName
	}
	return err == nil && annotationsAgree(template.Annotations, inherited.Template.Annotations) && placement(ours).Equal(placement(theirs)) &&
		containersAgree(ours, theirs) && (inherited.Kind != "DaemonSet" || flagsAgree(ours, inherited.Scripts))
}

func annotationsAgree(ours, theirs map[string]string) bool {
	for key, value := range ours {
		other, shared := theirs[key]
		if (shared && strings.HasPrefix(key, "networkoperator.openshift.io/") || strings.HasPrefix(key, "hypershift.openshift.io/")) && other != value {
			return false
		}
	}
	return true
}

// placement says where, and as whom, pods run.
func placement(pod *corev1.PodSpec) sets.Set[string] {
	facts := sets.New("account "+cmp.Or(pod.ServiceAccountName, "default"), "priority "+pod.PriorityClassName)
	for key, value := range pod.NodeSelector {
		facts.Insert("selects " + key + "=" + value)
	}
	for _, toleration := range pod.Tolerations {
		facts.Insert("tolerates " + toleration.Key + "=" + toleration.Value + ":" + string(toleration.Effect))
	}
	if affinity := pod.Affinity; affinity != nil && affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			for _, requirement := range term.MatchExpressions {
				facts.Insert("requires " + requirement.Key)
			}
		}
	}
	return facts
}

// containersAgree passes over containers that only they have, which someone may have added.
func containersAgree(ours, theirs *corev1.PodSpec) bool {
	running := slices.Concat(theirs.InitContainers, theirs.Containers)
	for _, container := range slices.Concat(ours.InitContainers, ours.Containers) {
		n := slices.IndexFunc(running, func(other corev1.Container) bool { return other.Name == container.Name })
		if n < 0 || running[n].Image != container.Image || !variablesAgree(variables(&container), variables(&running[n])) {
			return false
		}
	}
	return true
}

func variables(container *corev1.Container) map[string]string {
	values := map[string]string{}
	for _, variable := range container.Env {
		if variable.Value != "" && variable.Value != "0" {
			values[variable.Name] = variable.Value
		}
	}
	return values
}

func variablesAgree(ours, theirs map[string]string) bool {
	proxied := cmp.Or(ours["HTTP_PROXY"], ours["HTTPS_PROXY"]) != ""
	for _, name := range slices.Concat(slices.Collect(maps.Keys(ours)), slices.Collect(maps.Keys(theirs))) {
		// These are there only while their setting is. The others are always, or never.
		optional := name == "HTTP_PROXY" || name == "HTTPS_PROXY" || name == "NO_PROXY" && proxied ||
			strings.HasPrefix(name, "IPFIX_") || strings.HasSuffix(name, "_RESOURCE_NAME")
		shared := ours[name] != "" && theirs[name] != "" && (strings.HasPrefix(name, "KUBERNETES_SERVICE_") || strings.HasSuffix(name, "_PROBE"))
		if (optional || shared) && ours[name] != theirs[name] {
			return false
		}
	}
	return true
}

// Upstream has the flags that come from overrides and feature gates in a script. One that
// takes a value is there with it, or with none. A switch follows a test of two constants.
var (
	valueInScript  = regexp.MustCompile(`"(--(?:advertised-udn-isolation-mode|openflow-probe|allow-icmp-network-policy))=([^"$]*)"`)
	switchInScript = regexp.MustCompile(`"(\w*)" == "true" \]\]; then\s+\w+="\s*(--(?:enable-observability|bootstrap-kubeconfig))\b`)
)

func flagsAgree(ours *corev1.PodSpec, scripts map[string]map[string]string) bool {
	flags := map[string]string{}
	for _, container := range ours.Containers {
		for _, arg := range container.Args {
			name, value, _ := strings.Cut(arg, "=")
			flags[name] = value
		}
	}
	for _, files := range scripts {
		for _, script := range files {
			for _, match := range valueInScript.FindAllStringSubmatch(script, -1) {
				if !strings.EqualFold(flags[match[1]], match[2]) {
					return false
				}
			}
			for _, match := range switchInScript.FindAllStringSubmatch(script, -1) {
				if _, on := flags[match[2]]; on != (match[1] == "true") {
					return false
				}
			}
		}
	}
	return true
}
