package main

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

// services stands in for the management cluster's service network.
type services struct {
	backends sync.Map // by host:port
}

func (s *services) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if backend, found := s.backends.Load(address); found {
		address = fmt.Sprint(backend)
	}
	return (&net.Dialer{}).DialContext(ctx, network, address)
}

// publish gives a guest what HyperShift does: a Service, a kubeconfig that names it, an issuer and a public endpoint.
func (s *services) publish(ctx context.Context, management client.Client, guest *envtest.Guest) error {
	backend, err := url.Parse(guest.Config.Host)
	if err != nil {
		return err
	}
	s.backends.Store("kube-apiserver."+guest.Namespace+".svc:6443", backend.Host)

	file, err := clientcmd.Load(guest.Kubeconfig())
	if err != nil {
		return err
	}
	for _, cluster := range file.Clusters {
		cluster.Server, cluster.TLSServerName = "https://kube-apiserver:6443", backend.Hostname() // the name in the harness's certificate
	}
	kubeconfig, err := clientcmd.Write(*file)
	if err != nil {
		return err
	}
	if err := management.Update(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: guest.Namespace, Name: kubeconfigSecret}, Data: map[string][]byte{"kubeconfig": kubeconfig},
	}); err != nil {
		return err
	}

	spec := fmt.Appendf(nil, `{"spec": {"issuerURL": "https://issuer.example.invalid/%s"}}`, guest.Name)
	if err := management.Patch(ctx, guest.HostedControlPlane(), client.RawPatch(types.MergePatchType, spec)); err != nil {
		return err
	}
	status := fmt.Appendf(nil, `{"status": {"controlPlaneEndpoint": {"host": "api.%s.example.invalid", "port": 443}}}`, guest.Name)
	return management.Status().Patch(ctx, guest.HostedControlPlane(), client.RawPatch(types.MergePatchType, status))
}
