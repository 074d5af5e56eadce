package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const cgroupRoot = "/sys/fs/cgroup"

// cgroup is one place in every hierarchy.
type cgroup struct {
	folders []string
	// v1 names each folder's hierarchy, as its mount option does. Nil: there is only the unified one.
	v1 []string
}

// parentCgroup is where the machines' cgroups go. Under v1 that is this process's own.
// Under v2 it is the root, since no other cgroup with processes can hand down controllers.
func parentCgroup() (parent cgroup, _ error) {
	if controllers, err := os.ReadFile(cgroupRoot + "/cgroup.controllers"); err == nil {
		for _, needed := range []string{"cpu", "cpuset", "memory", "pids"} {
			if !slices.Contains(strings.Fields(string(controllers)), needed) {
				return parent, fmt.Errorf("%s lacks the %s controller, which the kubelet needs: use a machine, not a container", cgroupRoot, needed)
			}
		}
		return cgroup{folders: []string{cgroupRoot}}, nil
	}
	own, err := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(own)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && fields[1] != "" {
			parent.v1 = append(parent.v1, fields[1])
			parent.folders = append(parent.folders, filepath.Join(cgroupRoot, strings.TrimPrefix(fields[1], "name="), fields[2]))
		}
	}
	if err == nil && parent.v1 == nil {
		err = errors.New("no cgroups are mounted on " + cgroupRoot)
	}
	return parent, err
}

func (c cgroup) child(name string) cgroup {
	child := cgroup{v1: c.v1}
	for _, folder := range c.folders {
		child.folders = append(child.folders, filepath.Join(folder, name))
	}
	return child
}

// create gives the new cgroup what its parent has.
func (c cgroup) create() error {
	for i, folder := range c.folders {
		err := os.Mkdir(folder, 0o750)
		switch parent := filepath.Dir(folder); {
		case err != nil:
		case c.v1 == nil:
			err = os.WriteFile(parent+"/cgroup.subtree_control", []byte("+cpu +cpuset +memory +pids"), 0)
		case slices.Contains(strings.Split(c.v1[i], ","), "cpuset"):
			err = errors.Join(inherit(folder, "cpuset.cpus"), inherit(folder, "cpuset.mems"))
		}
		if err != nil {
			return fmt.Errorf("making a cgroup, which needs %s to be writable: %w", cgroupRoot, err)
		}
	}
	return nil
}

func inherit(folder, setting string) error {
	value, err := os.ReadFile(filepath.Join(filepath.Dir(folder), setting))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, setting), value, 0) //nolint:gosec // a cgroup of ours
}

// recreate forgets what an earlier boot left. The cgroup must have no processes.
func (c cgroup) recreate() error {
	for _, top := range c.folders {
		var folders []string
		err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				folders = append(folders, path)
			}
			return err
		})
		for _, folder := range slices.Backward(folders) {
			err = errors.Join(err, os.Remove(folder))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return c.create()
}
