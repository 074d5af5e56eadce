// Command fake-openshift starts the harness's cluster, has netop install a network in it, and prints its kubeconfig.
// It is apart from the netop command so that the operator's binary does not link the harness.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"reflect"
	"runtime"
	"syscall"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/envtest"
)

func main() {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && failed.ExitCode() > 0 {
		os.Exit(failed.ExitCode())
	} else if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	options := envtest.Options{UseExistingCluster: new(false), Nodes: &envtest.Nodes{}, ServiceCA: true}
	var kubeconfig string
	command := &cobra.Command{
		Use:   "fake-openshift [flags] [-- COMMAND...]",
		Short: "Start a fake OpenShift cluster with a network installed",
		Long: `Starts a real kube-apiserver that looks like OpenShift, on the loopback address. No pod runs.

Once netop has installed the network, the kubeconfig is printed, and the cluster stays until
this program is interrupted. Given a command, it runs that with KUBECONFIG set instead,
and then stops the cluster and exits with the command's status.`,
		SilenceUsage: true,
		Args: func(command *cobra.Command, arguments []string) error {
			if len(arguments) > 0 && command.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected argument %q: a command goes after --", arguments[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, arguments []string) error {
			fmt.Fprintln(command.ErrOrStderr(), "Starting the cluster and installing its network")
			return withNetwork(command.Context(), options, func(ctx context.Context, cluster *envtest.Cluster) error {
				return serve(ctx, command, cluster.Kubeconfig(), kubeconfig, arguments)
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&kubeconfig, "kubeconfig", "", "a file, which must not exist, that holds the kubeconfig from when the cluster is ready until it stops")
	flags.StringVar(&options.OpenShiftVersion, "openshift-version", "", "the release, such as 4.22")
	flags.StringVar(&options.KubernetesVersion, "kubernetes-version", "", "the servers' version, such as 1.34")
	flags.StringVar((*string)(&options.Platform), "platform", "None", "the platform, such as AWS")
	flags.IntVar(&options.Nodes.ControlPlane, "control-plane-nodes", 3, "the number of control-plane nodes")
	flags.IntVar(&options.Nodes.Workers, "workers", 3, "the number of workers")
	flags.StringArrayVarP(&options.Files, "filename", "f", nil, "a file or folder of CRDs and objects to start with; may be repeated")
	flags.StringVar(&options.OpenShiftAPI, "openshift-api", builtFrom(), "a copy of the github.com/openshift/api module, for its CRDs; if empty, the go command is asked")
	command.PreRunE = func(*cobra.Command, []string) error {
		if _, err := os.Lstat(kubeconfig); err == nil {
			return fmt.Errorf("--kubeconfig: %s exists", kubeconfig)
		}
		return nil
	}
	return command
}

// builtFrom is the folder of openshift/api in this program's build, if it is still there. The go command knows it only inside a module.
func builtFrom() string {
	function := reflect.ValueOf(configv1.Resource).Pointer()
	file, _ := runtime.FuncForPC(function).FileLine(function)
	if _, err := os.Stat(file); err != nil {
		return ""
	}
	return filepath.Join(file, "..", "..", "..")
}

// serve hands the kubeconfig out, and returns when the cluster is no longer needed.
func serve(ctx context.Context, command *cobra.Command, kubeconfig []byte, path string, arguments []string) error {
	path, remove, err := save(kubeconfig, path)
	if err != nil {
		return err
	}
	defer remove()
	if len(arguments) > 0 {
		child := exec.CommandContext(ctx, arguments[0], arguments[1:]...) //nolint:gosec // the user's own command
		child.Stdin, child.Stdout, child.Stderr = command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()
		child.Env = append(os.Environ(), "KUBECONFIG="+path)
		return child.Run()
	}
	if _, err := command.OutOrStdout().Write(kubeconfig); err != nil {
		return err
	}
	if out, ok := command.OutOrStdout().(io.Closer); ok {
		_ = out.Close() // a program that reads to the end knows that it has all
	}
	fmt.Fprintf(command.ErrOrStderr(), "The cluster is ready, until this is interrupted. In another shell:\n  export KUBECONFIG=%q\n", path)
	<-ctx.Done()
	return nil
}

// save makes the file appear whole, and replaces none. With no path it is a temporary one.
func save(content []byte, path string) (_ string, remove func(), _ error) {
	folder := os.TempDir()
	if path != "" {
		folder = filepath.Dir(path)
	}
	file, err := os.CreateTemp(folder, "kubeconfig-")
	if err != nil {
		return "", nil, err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil && path == "" {
		return file.Name(), func() { _ = os.Remove(file.Name()) }, nil
	} else if err == nil {
		err = os.Link(file.Name(), path)
	}
	absolute, absErr := filepath.Abs(path)
	return absolute, func() { _ = os.Remove(path) }, errors.Join(err, absErr, os.Remove(file.Name()))
}
