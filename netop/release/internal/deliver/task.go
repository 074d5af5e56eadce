package deliver

import (
	"context"
	"fmt"
	"strings"

	"example.com/internal/guard"
	"example.com/internal/kube"
	"example.com/netop/release/internal/failure"
	"example.com/netop/release/internal/payload"
)

const createOnlyAnnotation = "release.openshift.io/create-only"

// try is one attempt at a manifest. An unmet wait is a [*failure.Obstacle].
func (p *pass) try(ctx context.Context, m payload.Manifest) (err error) {
	defer guard.Recover(ctx, &err)
	switch value, marked := m.Annotations[deleteAnnotation]; {
	case ctx.Err() != nil:
		return ctx.Err()
	case !p.manages(m):
		return nil
	case marked && value != "true":
		return faulty(m, "annotation %s is %q, but may only be \"true\"", deleteAnnotation, value)
	case marked:
		return kube.IgnoreMissing(p.remove(ctx, m))
	case isOperator(m):
		return p.awaitOperator(ctx, m)
	}
	if err := p.write(ctx, m); err != nil {
		return err
	}
	return p.await(ctx, m)
}

// ActionOf says in a word what a pass does with a manifest.
func ActionOf(m payload.Manifest) string {
	switch _, deleted := m.Annotations[deleteAnnotation]; {
	case deleted:
		return "delete"
	case isOperator(m):
		return "await"
	case isCreateOnly(m):
		return "create"
	}
	return "apply"
}

func isCreateOnly(m payload.Manifest) bool {
	return strings.EqualFold(m.Annotations[createOnlyAnnotation], "true")
}

// faulty is for a manifest that no further attempt would mend.
func faulty(m payload.Manifest, format string, args ...any) error {
	return &failure.Obstacle{Reason: failure.PayloadFailed, Effect: failure.Fail, Message: fmt.Sprintf("%s: %s", m.ID, fmt.Sprintf(format, args...))}
}

func (p *pass) manages(m payload.Manifest) bool {
	if !m.EnabledBy(p.Capabilities) {
		return false
	}
	for _, override := range p.Overrides {
		if override.Group == m.Group && override.Kind == m.Kind && override.Name == m.Name && (override.Namespace == m.Namespace || p.isClusterScoped(m)) {
			return !override.Unmanaged
		}
	}
	return true
}

func (p *pass) isClusterScoped(m payload.Manifest) bool {
	if m.Namespace == "" {
		return true
	}
	namespaced, err := p.client.IsObjectNamespaced(m.Object)
	return err == nil && !namespaced
}

func (p *pass) write(ctx context.Context, m payload.Manifest) error {
	if isCreateOnly(m) {
		if _, err := p.metadata(ctx, m); !kube.IsMissing(err) {
			return err
		}
	}
	object, err := p.prepare(ctx, m)
	if err != nil {
		return err
	}
	return p.send(ctx, m, object)
}
