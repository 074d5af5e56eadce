package standin

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"
)

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// Expand does to a command, argument or variable what the kubelet does: $$
// becomes $, and $(NAME) the value of the variable, if there is one.
func Expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := env[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

func (p *Pod) environment(container *corev1.Container) map[string]string {
	podIP := PodIP
	if p.template.Spec.HostNetwork {
		podIP = NodeIP
	}
	fields := map[string]string{
		"metadata.name": PodName, "metadata.namespace": p.template.Namespace, "spec.nodeName": NodeName,
		"status.hostIP": NodeIP, "status.hostIPs": NodeIP, "status.podIP": podIP, "status.podIPs": podIP,
	}
	env := map[string]string{}
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			env[variable.Name] = Expand(variable.Value, env)
		case from.FieldRef != nil && fields[from.FieldRef.FieldPath] != "":
			env[variable.Name] = fields[from.FieldRef.FieldPath]
		case from.ConfigMapKeyRef != nil:
			if value, ok := p.configMap(from.ConfigMapKeyRef.Name)[from.ConfigMapKeyRef.Key]; ok {
				env[variable.Name] = value
			}
		default:
			p.t.Fatalf("variable %s has a source with no stand-in: %v", variable.Name, from)
		}
	}
	return env
}
