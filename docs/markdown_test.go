package docs_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

type page struct {
	name    string
	blocks  []block
	links   []link
	anchors []string
	// cluster holds more flags for fake-openshift, from <!-- cluster FLAGS -->.
	cluster []string
}

type link struct {
	line   int
	target string
}

var (
	fence      = regexp.MustCompile("^( *)(```+|~~~+)(.*)$")
	directive  = regexp.MustCompile(`^\s*<!-- (from|run by|cluster) (.+) -->$`)
	heading    = regexp.MustCompile(`^#+ (.*)`)
	codeSpan   = regexp.MustCompile("`[^`]*`")
	linkTarget = regexp.MustCompile(`\]\(([^)]*)\)|^\[[^\]]+\]: +(\S+)`)
	notInSlug  = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
)

// readPage knows only as much Markdown as the manual uses.
func readPage(files fs.FS, name string) (page, error) {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return page{}, err
	}
	p, next := page{name: name}, block{}
	headings := map[string]int{}
	lines := strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		if opening := fence.FindStringSubmatch(line); opening != nil {
			length := slices.Index(lines[i+1:], opening[1]+opening[2])
			if length < 0 {
				return page{}, fmt.Errorf("%s:%d: the block has no end", name, i+1)
			}
			next.line, next.language = i+2, opening[3]
			for _, code := range lines[i+1:][:length] {
				next.code += strings.TrimPrefix(code, opening[1]) + "\n"
			}
			p.blocks, next = append(p.blocks, next), block{}
			i += length + 1
			continue
		}
		if next != (block{}) && line != "" {
			return page{}, fmt.Errorf("%s:%d: want a block after the comment", name, i+1)
		}
		if order := directive.FindStringSubmatch(line); order != nil {
			switch order[1] {
			case "from":
				next.from = order[2]
			case "run by":
				next.runBy = order[2]
			default:
				p.cluster = strings.Fields(order[2])
			}
		}
		if title := heading.FindStringSubmatch(line); title != nil {
			slug := strings.ReplaceAll(strings.ToLower(notInSlug.ReplaceAllString(title[1], "")), " ", "-")
			if headings[slug]++; headings[slug] > 1 {
				slug = fmt.Sprintf("%s-%d", slug, headings[slug]-1)
			}
			p.anchors = append(p.anchors, slug)
		}
		for _, found := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, "code"), -1) {
			p.links = append(p.links, link{line: i + 1, target: found[1] + found[2]})
		}
	}
	return p, nil
}

// check follows a link within the checkout. One to another site is left alone.
func (l link) check(files fs.FS, from string) error {
	target, err := url.Parse(l.target)
	if err != nil || target.IsAbs() {
		return err
	}
	name := from
	if target.Path != "" {
		name = path.Join(path.Dir(from), target.Path)
	}
	if _, err := fs.Stat(files, name); err != nil || target.Fragment == "" {
		return err
	}
	p, err := readPage(files, name)
	if err == nil && !slices.Contains(p.anchors, target.Fragment) {
		return fmt.Errorf("%s has no #%s, only %v", name, target.Fragment, p.anchors)
	}
	return err
}
