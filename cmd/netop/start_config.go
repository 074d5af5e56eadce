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
	"sigs.k8s.io/yaml"

	"example.com/cmd/internal/serve"
	"example.com/internal/invalid"
	"example.com/internal/lease"
	"example.com/netop"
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
	if election := config.LeaderElection; err == nil {
		timing := lease.Timing{Duration: election.LeaseDuration.Duration, RenewDeadline: election.RenewDeadline.Duration, Retry: election.RetryPeriod.Duration}
		if err = timing.OrOpenShift(false).Check(); err != nil {
			err = fmt.Errorf("leaderElection %w", err)
		}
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

// lease takes the value of --namespace.
func (c processConfig) lease(namespace string) (netop.Lease, error) {
	election := c.LeaderElection
	namespace = cmp.Or(election.Namespace, namespace)
	if namespace == "" {
		own, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace") // absent outside a pod
		namespace = cmp.Or(strings.TrimSpace(string(own)), "openshift-network-operator")
	}
	options := netop.Lease{
		Disable: election.Disable, Namespace: namespace, Name: cmp.Or(election.Name, "network-operator-lock"),
		RetryPeriod: election.RetryPeriod.Duration, RenewDeadline: election.RenewDeadline.Duration, LeaseDuration: election.LeaseDuration.Duration,
	}
	var problems invalid.Problems
	problems.Valid("--namespace or leaderElection.namespace is", options.Namespace, validation.IsDNS1123Label)
	problems.Valid("leaderElection.name is", options.Name, validation.IsDNS1123Subdomain)
	return options, errors.Join(problems...)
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
