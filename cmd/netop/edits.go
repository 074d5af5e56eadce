package main

import (
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"

	"example.com/cmd/netop/internal/gather"
	"example.com/cmd/netop/internal/input"
	"example.com/netop/config"
)

// editFlags name objects and patches, as those of "oc apply" and "oc patch" do.
type editFlags struct {
	files, patchFiles, patches []string
	patchType                  string
	strict                     bool
}

func (f *editFlags) addTo(cmd *cobra.Command, content string) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "`FILE` or folder with "+content+"; - is standard input; repeatable")
	flags.StringArrayVarP(&f.patches, "patch", "p", nil, "a merge or JSON `PATCH` to either Network object; repeatable")
	flags.StringArrayVar(&f.patchFiles, "patch-file", nil, "`FILE` with a patch, which -f takes too")
	flags.StringVar(&f.patchType, "type", "", "`TYPE` that the patches must be of: merge or json (default: either)")
	flags.BoolVar(&f.strict, "strict", false, "make every warning an error")
	cobra.CheckErr(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	completeWith(cmd, "type", input.MergePatch, input.JSONPatch)
}

// sources takes arguments as further files, which is what a shell makes of "-f *.yaml". A gathered cluster among them goes to gathered.
func (f *editFlags) sources(arguments []string, gathered *string) (input.Sources, error) {
	if len(f.files) == 0 && len(arguments) > 0 {
		return input.Sources{}, fmt.Errorf("unexpected argument %.80q: name a file with -f", arguments[0])
	}
	from := input.Sources{Patches: f.patches}
	for _, path := range slices.Concat(f.files, arguments, f.patchFiles) {
		switch {
		case path == "-" || !gather.Is(path):
			from.Paths = append(from.Paths, path)
		case *gathered != "":
			return from, fmt.Errorf("%s and %s are both gathered clusters: give one", *gathered, path)
		default:
			*gathered = path
		}
	}
	return from, nil
}

// review returns notes on how the patches were understood.
func (f *editFlags) review(edits input.Edits) (notes []string, err error) {
	if !slices.Contains([]string{"", input.MergePatch, input.JSONPatch}, f.patchType) {
		return nil, errors.New("--type: a Network object takes only the types merge and json")
	}
	for _, patch := range edits.Patches {
		if f.patchType != "" && f.patchType != patch.Type {
			return nil, fmt.Errorf("%s: is a patch of type %s, but --type is %s", patch.File, patch.Type, f.patchType)
		}
	}
	if edits.Touches(configv1.GroupName) {
		notes = append(notes, "A patch with the fields of Network.config.openshift.io is taken to be for that object, where the ranges and the plugin are set.")
	}
	return notes, nil
}

// verdictDoubtful is for a configuration that only --strict refuses.
const verdictDoubtful config.Verdict = "doubtful"

// tighten applies --strict.
func tighten(verdict *config.Verdict, errs, warnings *[]config.Problem) {
	if len(*warnings) > 0 && *verdict == verdictOK {
		*verdict = verdictDoubtful
	}
	*errs, *warnings = append(*errs, *warnings...), []config.Problem{}
}
