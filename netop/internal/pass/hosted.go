package pass

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/facts"
	"example.com/netop/internal/names"
)

// guardRequests keeps the apply from undoing resource requests that were tuned after the pass read them.
func (p *pass) guardRequests() {
	for _, live := range []*appsv1.Deployment{p.input.Live.ControlPlane, p.input.Live.AdmissionController} {
		if live == nil {
			continue
		}
		for _, object := range p.output.Objects {
			if object.GetKind() == "Deployment" && object.GetName() == live.Name && clusterOf(object) == names.ManagementCluster {
				annotations := object.GetAnnotations()
				annotations[names.IfVersionAnnotation] = live.ResourceVersion
				object.SetAnnotations(annotations)
			}
		}
	}
}

// awaitsFirstCertificates is true if all that failed in a cluster's first pass
// were copies of certificates, which that same pass has only just asked for.
func (p *pass) awaitsFirstCertificates(changes []apply.Change) bool {
	for n, change := range changes {
		if change.Action != apply.Failed {
			continue
		}
		annotations := p.output.Objects[n].GetAnnotations()
		_, ignored := annotations[apply.IgnoreErrorsAnnotation]
		if !ignored && (annotations[apply.CopyFromAnnotation] == "" || !apierrors.IsNotFound(change.Err)) {
			return false
		}
	}
	return p.record.absent
}

// requireCA returns no [*control.Waiting], since the pass did render: its summary has a step instead.
func (p *pass) requireCA(context.Context) error {
	if missing := facts.MissingCA(&p.input); missing != nil {
		return control.Transient("RenderError", errors.New(missing.Error()))
	}
	return nil
}
