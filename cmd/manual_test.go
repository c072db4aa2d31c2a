package cmd

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	headingLine = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
	fenced      = regexp.MustCompile("(?s)```\\w+\n(.*?)```")
)

func manual(t *testing.T, folder string) []string {
	pages, err := filepath.Glob(filepath.Join(checkout, "docs", folder, "*.md"))
	must(t, err)
	if len(pages) == 0 {
		t.Fatalf("docs/%s has no page", folder)
	}
	return pages
}

func hasAnchor(page, anchor string) bool {
	for _, heading := range headingLine.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	readme := filepath.Join(checkout, "README.md")
	for _, page := range append(manual(t, "*"), readme) {
		if name := strings.TrimPrefix(filepath.ToSlash(page), "../"); page != readme && !strings.Contains(read(t, readme), "("+name) {
			t.Errorf("the README does not lead to %s", name)
		}
		for _, to := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if to[1] != "" {
				target = filepath.Join(filepath.Dir(page), to[1])
			}
			text, err := os.ReadFile(target)
			if err != nil || to[2] != "" && !hasAnchor(string(text), to[2]) {
				t.Errorf("%s: %s leads nowhere", page, to[0])
			}
		}
	}
}

func TestATestFollowsEveryTutorialAndHowTo(t *testing.T) {
	var tests strings.Builder
	must(t, filepath.WalkDir("internal/e2e", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			tests.WriteString(read(t, path))
		}
		return err
	}))
	for _, folder := range []string{"tutorial", "how-to"} {
		for _, page := range manual(t, folder) {
			if name := folder + "/" + filepath.Base(page); !strings.Contains(tests.String(), name+`"`) {
				t.Errorf("no test of cmd/internal/e2e runs the commands of %s", name)
			}
		}
	}
}

// The tutorial is run as it is written.
func TestTheREADMEsExampleIsTheTutorials(t *testing.T) {
	tutorial := read(t, checkout, "docs/tutorial/first-table.md")
	blocks := fenced.FindAllStringSubmatch(read(t, checkout, "README.md"), -1)
	if len(blocks) == 0 {
		t.Error("the README has no example")
	}
	for _, block := range blocks {
		if !strings.Contains(tutorial, block[1]) {
			t.Errorf("the tutorial lacks\n%s", block[1])
		}
	}
}
