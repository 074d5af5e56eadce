package main

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/cmd/internal/environ"
)

// Scripts and Deployments rely on each line of the record, so lines are added to it and never removed.
func TestFlagsAndVariablesAreAsRecorded(t *testing.T) {
	g := NewWithT(t)
	found := sets.New[string]()
	for _, command := range newRootCommand().Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			line := command.Name() + " --" + flag.Name
			if flag.Shorthand != "" {
				line += " -" + flag.Shorthand
			}
			found.Insert(line)
		})
	}
	for _, name := range variableNames() {
		found.Insert("$" + name)
	}

	text, err := os.ReadFile("testdata/interface.txt")
	g.Expect(err).NotTo(HaveOccurred())
	recorded := sets.New(strings.Split(strings.TrimSpace(string(text)), "\n")...)
	g.Expect(sets.List(recorded.Difference(found))).To(BeEmpty(), "these were released, and must keep working")
	g.Expect(sets.List(found.Difference(recorded))).To(BeEmpty(), "add these to testdata/interface.txt")
}

func variableNames() (names []string) {
	_, _ = environ.Read(func(name string) string { // only the names matter; these two make it read the rest
		names = append(names, name)
		return map[string]string{"HYPERSHIFT": "true", "APISERVER_OVERRIDE_HOST": "api.example.test"}[name]
	})
	return names
}
