package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```$")
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	packaged    = regexp.MustCompile(`^\.\./(docs/.+|README\.md|CHANGELOG\.md)$`)
	punctuation = regexp.MustCompile(`[^\p{L}\p{N} _-]`)
)

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	return pages
}

// prose returns a Markdown file without its code blocks, whose comments look like headings.
func prose(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return codeBlock.ReplaceAllString(string(text), "")
}

// anchors returns the anchors that GitHub gives to the headings of a Markdown file.
func anchors(t *testing.T, path string) []string {
	t.Helper()
	var found []string
	for _, match := range heading.FindAllStringSubmatch(prose(t, path), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		found = append(found, strings.ReplaceAll(words, " ", "-"))
	}
	return found
}

func TestEveryRelativeLinkInTheDocsHasItsTarget(t *testing.T) {
	for _, page := range append(manualPages(t), "../README.md", "../CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			assert.Regexp(t, packaged, target, "%s links to %s, which the package leaves out", page, match[1])
			_, err := os.Stat(target)
			if assert.NoError(t, err, "%s links to %s", page, match[1]) && anchor != "" {
				assert.Contains(t, anchors(t, target), anchor, "%s links to %s", page, match[1])
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	_, table, found := strings.Cut(prose(t, "../README.md"), "\n## Manual\n")
	require.True(t, found, "the README has no Manual section")
	for _, page := range manualPages(t) {
		assert.Contains(t, table, "(docs/"+filepath.Base(page)+")")
	}
}
