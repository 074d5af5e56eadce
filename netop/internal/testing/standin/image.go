package standin

import (
	"path/filepath"
	"strings"
)

// realUsr is where a container sees the machine's /usr.
const realUsr = "/.standin/usr"

// tools are the real programs that every container has. None acts on anything but files and its own processes.
const tools = `awk base64 basename bash cat chmod cmp cp cut date diff dirname du echo env expr false find flock grep head
	id install kill ln ls mkdir mkfifo mktemp mv od printf readlink realpath rm rmdir sed seq sha256sum sort stat
	tail tee test timeout touch tr true uniq wc xargs`

// Terminate is a line for a stand-in's body. It stops the container as the
// kubelet would, with SIGTERM, so that its clean-up runs.
const Terminate = `kill -TERM "$(</.standin/pid)"`

// Block is a line for the body of a stand-in for a server. It runs until it is signalled.
const Block = "exec " + realUsr + "/bin/sleep infinity"

// recorder starts every stand-in. A call is one file: the program, the number
// of arguments, the arguments and the environment, each ended by NUL.
const recorder = `#!/bin/bash
{ printf '%s\0' "$0" $# "$@"; ` + realUsr + `/bin/env -0; } >"/.standin/calls/$EPOCHREALTIME-$$"
`

// sleep takes no time. A container that does nothing but sleep is stopped.
const sleep = `printf . >>/.standin/naps
naps=$(</.standin/naps)
if [[ $1 == infinity || ${#naps} == 100 ]]; then ` + Terminate + `; fi`

func (c *Container) installImage() {
	for _, dir := range []string{"/run", "/tmp", "/etc", "/proc", "/usr/sbin", "/usr/lib", "/usr/lib64", realUsr} {
		c.Mkdir(dir)
	}
	for _, dir := range []string{"bin", "sbin", "lib", "lib64"} {
		c.link(dir, "usr/"+dir)
	}
	c.link("/var/run", "../run")
	for link, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		c.link("/dev/"+link, "/proc/self/fd"+target)
	}
	for _, pattern := range []string{"/usr/lib*/*-linux-*", "/usr/lib*/lib*.so.*"} {
		libraries, err := filepath.Glob(pattern)
		c.must(err)
		for _, path := range libraries {
			if !c.Exists(path) {
				c.link(path, filepath.Dir(realUsr)+path)
			}
		}
	}
	for tool := range strings.FieldsSeq(tools) {
		if path, err := filepath.EvalSymlinks("/usr/bin/" + tool); err == nil {
			c.link("/usr/bin/"+tool, filepath.Dir(realUsr)+path)
		}
	}
	c.link("/usr/bin/sh", "bash") // as in the operands' images
	c.Program("sleep", sleep)
}

// Program installs a stand-in that records its call and then runs body under
// bash. A bare name goes in /usr/bin. It may replace a real tool.
//
// There is always one for sleep: it returns at once, and does [Terminate] on
// "sleep infinity" and on the hundredth call of a run.
func (c *Container) Program(path, body string) {
	c.t.Helper()
	if !filepath.IsAbs(path) {
		path = "/usr/bin/" + path
	}
	c.write(path, recorder+body+"\n", 0o755)
}

// Programs installs stand-ins that succeed and print nothing.
func (c *Container) Programs(paths ...string) {
	c.t.Helper()
	for _, path := range paths {
		c.Program(path, "")
	}
}
