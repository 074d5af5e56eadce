package docs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// block is a fenced block of code.
type block struct {
	line           int
	language, code string
	// from is the file that it quotes, and runBy the one that runs its commands.
	from, runBy string
}

const needsRealCluster = "# Needs a real cluster"

var (
	fileComment  = regexp.MustCompile(`^(?:#|//) ([\w/-]+\.(?:go|yaml))\n`)
	elision      = regexp.MustCompile(`(?m)^\s*(?:#|//) \.\.\.$`)
	indentation  = regexp.MustCompile(`\s*\n\s*`)
	shellComment = regexp.MustCompile(`(?m)(^|\s)#.*`)
	punctuation  = regexp.MustCompile(`[\s"',()\\]+`)
)

// fileName is the name under which the reader saves the block, if any.
func (b block) fileName() string {
	if found := fileComment.FindStringSubmatch(b.code); found != nil && (b.language == "go" || b.language == "yaml") {
		return found[1]
	}
	return ""
}

func (b block) hasCommands() bool { return b.language == "sh" || b.language == "console" }

func (b block) runsHere() bool {
	return b.hasCommands() && b.runBy == "" && !strings.HasPrefix(b.code, needsRealCluster)
}

// check does what needs neither a compiler nor a shell.
func (b block) check(files fs.FS) error {
	return errors.Join(b.checkSyntax(), b.checkExcerpt(files), b.checkRunner(files))
}

func (b block) checkSyntax() error {
	switch b.language {
	case "go", "sh", "text":
		return nil
	case "console":
		if steps := b.steps(); len(steps) == 0 || b.runsHere() && !strings.HasPrefix(b.code, "$ ") {
			return errors.New(`a console block begins with "$ " and a command`)
		}
		return nil
	case "json":
		return json.Unmarshal([]byte(b.code), new(any))
	case "yaml":
		for decoder := yaml.NewDecoder(strings.NewReader(b.code)); ; {
			if err := decoder.Decode(new(any)); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("a block's language is go, sh, console, yaml, json or text, not %q", b.language)
}

func (b block) checkExcerpt(files fs.FS) error {
	if b.from == "" {
		return nil
	}
	if b.language == "go" && (path.Ext(b.from) != ".go" || strings.Contains(b.from, "testdata/")) {
		return fmt.Errorf("nothing compiles %s", b.from)
	}
	text, err := fs.ReadFile(files, b.from)
	if err != nil {
		return err
	}
	flat := func(code string) string { return indentation.ReplaceAllString("\n"+code+"\n", "\n") }
	rest := flat(string(text))
	for _, part := range elision.Split(fileComment.ReplaceAllString(b.code, ""), -1) {
		_, after, found := strings.Cut(rest, flat(part))
		if !found {
			return fmt.Errorf("%s does not have:%s", b.from, flat(part))
		}
		rest = "\n" + after
	}
	return nil
}

// checkRunner ignores quotes and commas, so that the runner may be a Go test.
func (b block) checkRunner(files fs.FS) error {
	if b.runBy == "" {
		return nil
	}
	if !b.hasCommands() {
		return errors.New("only an sh or console block is run")
	}
	text, err := fs.ReadFile(files, b.runBy)
	if err != nil {
		return err
	}
	flat := func(code string) string { return punctuation.ReplaceAllString(" "+code+" ", " ") }
	runner := flat(b.runBy + " " + string(text))
	for _, s := range b.steps() {
		for command := range strings.Lines(strings.ReplaceAll(shellComment.ReplaceAllString(s.command, ""), "\\\n", " ")) {
			if !strings.Contains(runner, flat(command)) {
				err = errors.Join(err, fmt.Errorf("%s does not run %q", b.runBy, strings.TrimSpace(command)))
			}
		}
	}
	return err
}

// step is an sh block, or one command of a console block with the output that it shows.
type step struct {
	line            int
	command, output string
	console         bool
}

func (b block) steps() (steps []step) {
	if b.language != "console" {
		return []step{{line: b.line, command: b.code}}
	}
	number := b.line
	for line := range strings.Lines(b.code) {
		last := len(steps) - 1
		switch command, isCommand := strings.CutPrefix(line, "$ "); {
		case isCommand:
			steps = append(steps, step{line: number, command: command, console: true})
		case last < 0:
		case strings.HasSuffix(steps[last].command, "\\\n"):
			steps[last].command += line
		default:
			steps[last].output += line
		}
		number++
	}
	return steps
}
