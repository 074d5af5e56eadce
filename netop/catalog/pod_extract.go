package catalog

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/netop/catalog/v1alpha1"
)

const (
	extractContainer = "extract-content"

	copyProgram      = "/utilities/copy-content"
	extractedCatalog = "/extracted-catalog/catalog"
	extractedCache   = "/extracted-catalog/cache"
)

// extract makes a Pod's server read a copy of the image's catalog, so that no program of that image runs.
func extract(spec *corev1.PodSpec, catalogImage, utilityImage string, folders v1alpha1.ExtractContent) {
	emptyDir := func(name, path string) corev1.VolumeMount {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		return corev1.VolumeMount{Name: name, MountPath: path}
	}
	utilities, content := emptyDir("utilities", "/utilities"), emptyDir("catalog-content", "/extracted-catalog")

	installer := container("extract-utilities", utilityImage)
	installer.Command, installer.Args = []string{"cp"}, []string{"/bin/copy-content", copyProgram}
	installer.VolumeMounts = []corev1.VolumeMount{utilities}

	copier := container(extractContainer, catalogImage)
	copier.Command, copier.Args = []string{copyProgram}, []string{"--catalog.from=" + literal(folders.CatalogDir), "--catalog.to=" + extractedCatalog}
	copier.VolumeMounts = []corev1.VolumeMount{utilities, content}

	opm := &spec.Containers[0]
	opm.Command, opm.Args = []string{"/bin/opm"}, []string{"serve", extractedCatalog}
	opm.VolumeMounts = []corev1.VolumeMount{content}

	if folders.CacheDir != "" {
		copier.Args = append(copier.Args, "--cache.from="+literal(folders.CacheDir), "--cache.to="+extractedCache)
		opm.Args = append(opm.Args, "--cache-dir="+extractedCache)
	} else {
		opm.VolumeMounts = append(opm.VolumeMounts, emptyDir("tmpdir", "/tmp/")) // where opm builds a cache
	}
	for _, c := range []*corev1.Container{&installer, &copier, opm} {
		c.SecurityContext.ReadOnlyRootFilesystem = new(true)
	}
	spec.InitContainers = []corev1.Container{installer, copier}
}

// literal keeps the kubelet from expanding $(NAME).
func literal(argument string) string { return strings.ReplaceAll(argument, "$", "$$") }
