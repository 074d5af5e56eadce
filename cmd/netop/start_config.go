package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/cmd/netop/internal/lease"
	"example.com/cmd/netop/internal/serve"
)

// processConfig is the file of --config: the part of OpenShift's GenericOperatorConfig that netop honours.
type processConfig struct {
	metav1.TypeMeta `json:",inline"`

	ServingInfo struct {
		BindAddress   string   `json:"bindAddress"`
		CertFile      string   `json:"certFile"`
		KeyFile       string   `json:"keyFile"`
		MinTLSVersion string   `json:"minTLSVersion"`
		CipherSuites  []string `json:"cipherSuites"`
	} `json:"servingInfo"`
	LeaderElection configv1.LeaderElection `json:"leaderElection"`
}

func readProcessConfig(path string) (config processConfig, err error) {
	if path == "" {
		return config, nil
	}
	content, err := os.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(content, &config)
	}
	if err == nil {
		_, err = config.serving("")
	}
	if timing := config.leaseTiming(false); err == nil &&
		(timing.Retry <= 0 || timing.RenewDeadline <= timing.Retry || timing.Duration <= timing.RenewDeadline) {
		err = fmt.Errorf("leaderElection needs 0 < retryPeriod (%s) < renewDeadline (%s) < leaseDuration (%s)",
			timing.Retry, timing.RenewDeadline, timing.Duration)
	}
	if err != nil {
		return config, fmt.Errorf("--config %s: %w", path, err)
	}
	return config, nil
}

// serving returns the TLS settings.
func (c processConfig) serving(certDir string) (serve.Options, error) {
	info := c.ServingInfo
	options := serve.Options{
		CertFile: cmp.Or(info.CertFile, filepath.Join(certDir, "tls.crt")),
		KeyFile:  cmp.Or(info.KeyFile, filepath.Join(certDir, "tls.key")),
	}
	if (info.CertFile == "") != (info.KeyFile == "") {
		return options, errors.New("servingInfo needs both certFile and keyFile, or neither")
	}
	switch info.MinTLSVersion {
	case "", "VersionTLS12":
	case "VersionTLS13":
		options.MinTLSVersion = tls.VersionTLS13
	default:
		return options, fmt.Errorf("servingInfo.minTLSVersion is %q, but must be VersionTLS12 or VersionTLS13", info.MinTLSVersion)
	}
	secure := tls.CipherSuites()
	for _, name := range info.CipherSuites {
		i := slices.IndexFunc(secure, func(suite *tls.CipherSuite) bool { return suite.Name == name })
		if i < 0 {
			return options, fmt.Errorf("servingInfo.cipherSuites: %q is not the IANA name of a secure cipher suite", name)
		}
		options.CipherSuites = append(options.CipherSuites, secure[i].ID)
	}
	return options, nil
}

// leaseTiming has OpenShift's values, which ride out a restart of the API
// server. That takes longer where there is only one.
func (c processConfig) leaseTiming(singleReplica bool) lease.Timing {
	election := c.LeaderElection
	given := lease.Timing{Duration: election.LeaseDuration.Duration, RenewDeadline: election.RenewDeadline.Duration, Retry: election.RetryPeriod.Duration}
	if singleReplica && given == (lease.Timing{}) {
		return lease.Timing{Duration: 270 * time.Second, RenewDeadline: 240 * time.Second, Retry: time.Minute}
	}
	return lease.Timing{
		Duration:      cmp.Or(given.Duration, 137*time.Second),
		RenewDeadline: cmp.Or(given.RenewDeadline, 107*time.Second),
		Retry:         cmp.Or(given.Retry, 26*time.Second),
	}
}

func (c processConfig) leaseKey(namespace string) (client.ObjectKey, error) {
	namespace = cmp.Or(c.LeaderElection.Namespace, namespace)
	if namespace == "" {
		own, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace") // absent outside a pod
		namespace = cmp.Or(strings.TrimSpace(string(own)), "openshift-network-operator")
	}
	key := client.ObjectKey{Namespace: namespace, Name: cmp.Or(c.LeaderElection.Name, "network-operator-lock")}
	if problems := validation.IsDNS1123Label(key.Namespace); len(problems) > 0 {
		return key, fmt.Errorf("--namespace or leaderElection.namespace is %q: %s", key.Namespace, problems[0])
	}
	if problems := validation.IsDNS1123Subdomain(key.Name); len(problems) > 0 {
		return key, fmt.Errorf("leaderElection.name is %q: %s", key.Name, problems[0])
	}
	return key, nil
}

// onFileChange calls changed once one of the files differs from what it is now. A missing file counts as empty.
func onFileChange(ctx context.Context, paths []string, changed func(path string)) {
	for _, path := range paths {
		initial, _ := os.ReadFile(path)
		go func() {
			for ticks := time.Tick(time.Second); ; {
				select {
				case <-ctx.Done():
					return
				case <-ticks:
				}
				if content, _ := os.ReadFile(path); !bytes.Equal(content, initial) {
					changed(path)
					return
				}
			}
		}()
	}
}
