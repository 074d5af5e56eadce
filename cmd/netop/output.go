package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

const (
	formatText = "text"
	formatJSON = "json"
	formatYAML = "yaml"
)

// outputFlag is -o.
type outputFlag struct {
	format  string
	choices []string
}

// addOutputFlag offers the formats, of which the first is the default.
func addOutputFlag(cmd *cobra.Command, formats ...string) *outputFlag {
	flag := &outputFlag{format: formats[0], choices: formats}
	cmd.Flags().VarP(flag, "output", "o", "output format: "+strings.Join(formats, ", "))
	completeWith(cmd, "output", formats...)
	return flag
}

func (f *outputFlag) String() string { return f.format }
func (f *outputFlag) Type() string   { return "FORMAT" }

func (f *outputFlag) Set(format string) error {
	if f.format = strings.ToLower(format); !slices.Contains(f.choices, f.format) {
		return fmt.Errorf("use one of %s", strings.Join(f.choices, ", "))
	}
	return nil
}

// encode writes value as JSON if that is the format, and otherwise as YAML.
func (f *outputFlag) encode(w io.Writer, value any) error {
	if f.format == formatJSON {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	text, err := yaml.Marshal(value)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// printable keeps text from a cluster or a file on its line, and from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// palette colours text, if true.
type palette bool

// paletteFor colours only what goes to a terminal, and honours https://no-color.org.
func paletteFor(w io.Writer) palette {
	file, isFile := w.(*os.File)
	return palette(isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

func (p palette) red(text string) string    { return p.paint("31", text) }
func (p palette) green(text string) string  { return p.paint("32", text) }
func (p palette) yellow(text string) string { return p.paint("33", text) }

func (p palette) paint(code, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
