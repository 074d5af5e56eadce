package main

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/cmd/internal/environ"
	"example.com/netop/render"
)

// operatorDeployment stands in for OpenShift's, from which "netop plan" learns the operator's release.
func operatorDeployment(release render.Release) *appsv1.Deployment {
	const name = "network-operator"
	container := corev1.Container{Name: name, Image: release.Images.CheckSource, Env: []corev1.EnvVar{{Name: "RELEASE_VERSION", Value: release.Version}}}
	images := environ.ImageVariables(&release.Images)
	delete(images, "SDN_IMAGE") // it would say that this operator runs OpenShiftSDN
	for _, variable := range slices.Sorted(maps.Keys(images)) {
		container.Env = append(container.Env, corev1.EnvVar{Name: variable, Value: *images[variable]})
	}
	labels := map[string]string{"name": name}
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-network-operator", Name: name}, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}},
	}}
}
