package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed payload
var embedded embed.FS

// assemble writes the payload to a folder. As a release build does, it adds the CRDs that openshift/api publishes.
func assemble(ctx context.Context, folder string) error {
	own, err := fs.Sub(embedded, "payload")
	if err != nil {
		return err
	}
	if err := os.CopyFS(folder, own); err != nil {
		return err
	}
	for name, source := range map[string]struct{ group, file string }{
		"0000_70_network_01_networks.crd.yaml":      {"operator", "0000_70_network_01_networks-Default.crd.yaml"},
		"0000_70_network_01_egressrouters.crd.yaml": {"networkoperator", "001_egressrouters.crd.yaml"},
	} {
		manifests := "github.com/openshift/api/" + source.group + "/v1/zz_generated.crd-manifests"
		found, err := exec.CommandContext(ctx, "go", "list", "-find", "-f", "{{.Dir}}", manifests).Output()
		if err != nil {
			return fmt.Errorf("go list %s: %w", manifests, err)
		}
		if err := os.Symlink(filepath.Join(strings.TrimSpace(string(found)), source.file), filepath.Join(folder, "release-manifests", name)); err != nil {
			return err
		}
	}
	return nil
}
