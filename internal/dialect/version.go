package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
)

// Usual is the row for a version that names no release of OpenShift 4 or 5, such as a development build's.
const Usual = "4.22"

// minor counts the minor releases from 4.0 on.
type minor uint64

// fiveZero is 4.23 under its other name.
const fiveZero minor = 23

func minorOf(version string) (_ minor, ok bool) {
	parsed, err := semver.ParseTolerant(version)
	switch {
	case err != nil:
	case parsed.Major == 4:
		return minor(parsed.Minor), true
	case parsed.Major == 5:
		return fiveZero + minor(min(parsed.Minor, 1<<32)), true
	}
	return 0, false
}

func (m minor) String() string {
	if m < fiveZero {
		return fmt.Sprintf("4.%d", uint64(m))
	}
	return fmt.Sprintf("5.%d", uint64(m-fiveZero))
}

// Lookup returns a version's row. If the table has none, ok is false, and the row is the nearest, or else [Usual].
func Lookup(version string) (d Dialect, ok bool) {
	wanted, ok := minorOf(version)
	if !ok {
		wanted, _ = minorOf(Usual)
	}
	rows := table()
	oldest, _ := minorOf(rows[0].Name)
	nearest := min(max(wanted, oldest), oldest+minor(len(rows))-1)
	return rows[nearest-oldest], ok && nearest == wanted
}

// Of is [Lookup] for a version that has been accepted.
func Of(version string) Dialect {
	d, _ := Lookup(version)
	return d
}

// Names lists the releases for a message.
func Names() string {
	var names []string
	for _, d := range table() {
		if d.Alias != "" {
			d.Name += " (also named " + d.Alias + ")"
		}
		names = append(names, d.Name)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// Lacks returns nil if the release has a capability, and otherwise an error that names the first that does.
func (d Dialect) Lacks(has func(Dialect) bool) error {
	if has(d) {
		return nil
	}
	rows := table()
	return fmt.Errorf("needs OpenShift %s or later, and this is %s", rows[slices.IndexFunc(rows, has)].Name, d.Name)
}

// CheckStep refuses to take what runs one version to another that is more than a minor release away.
// It accepts a version that it cannot place.
func CheckStep(what, running, target string) error {
	from, knownFrom := minorOf(running)
	to, knownTo := minorOf(target)
	if !knownFrom || !knownTo || max(from, to)-min(from, to) <= 1 {
		return nil
	}
	next := from + 1
	if to < from {
		next = from - 1
	}
	return fmt.Errorf("%s runs %s, and going to %s would skip a minor release: go to %s first, and let that finish", what, running, target, next)
}
