// Package markdown writes a finding as the text of an issue. Whatever an operator or a
// scenario wrote stays text: it makes no link, mention, markup or HTML.
package markdown

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxLength is the longest issue that GitHub takes.
	maxLength = 65536
	// maxOpenLines is the longest manifest that is shown without a click.
	maxOpenLines = 40
)

// Issue is one finding.
type Issue struct {
	Title, Scenario string
	Seed            int64
	// Explanation is the text that a terminal gets.
	Explanation string
	// Diagram is Markdown already.
	Diagram string
	Steps   []Step
	// Repeat is a shell command, and Replay the name of the file that it needs.
	Repeat, Replay string
}

// Step is one thing that the user does.
type Step struct {
	Text string
	// YAML is its manifests or its patch, if it has any.
	YAML string
}

// String returns the issue. If that would be too long to post, it leaves out the diagram
// and then the longest manifests.
func (i Issue) String() string {
	i.Steps = slices.Clone(i.Steps)
	for {
		whole := i.render()
		longest := -1
		for at, s := range i.Steps {
			if s.YAML != "" && (longest < 0 || len(s.YAML) >= len(i.Steps[longest].YAML)) {
				longest = at
			}
		}
		switch {
		case len(whole) <= maxLength || (i.Diagram == "" && longest < 0):
			return whole
		case i.Diagram != "":
			i.Diagram = ""
		default:
			i.Steps[longest] = Step{Text: i.Steps[longest].Text + " (Its YAML is too long for an issue.)"}
		}
	}
}

func (i Issue) render() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n\nFound by reconsim, in a simulated cluster: %s, seed %d.\n\n", inline(i.Title), code(i.Scenario), i.Seed)
	fmt.Fprintf(&out, "## What happens\n\n%s", block("text", i.Explanation))
	if i.Diagram != "" {
		fmt.Fprintf(&out, "\n%s", folded("Sequence diagram", i.Diagram))
	}
	if len(i.Steps) > 0 {
		out.WriteString("\n## Steps\n")
	}
	for at, s := range i.Steps {
		number := fmt.Sprintf("%d. ", at+1)
		fmt.Fprintf(&out, "\n%s%s", number, inline(s.Text))
		first := slices.IndexFunc(i.Steps, func(other Step) bool { return other.YAML == s.YAML })
		switch lines := strings.Count(s.YAML, "\n"); {
		case s.YAML == "":
			out.WriteString("\n")
		case first < at:
			fmt.Fprintf(&out, " The YAML is that of step %d.\n", first+1)
		case lines > maxOpenLines:
			fmt.Fprintf(&out, "\n\n%s", indent(folded(fmt.Sprintf("%d lines of YAML", lines), block("yaml", s.YAML)), len(number)))
		default:
			fmt.Fprintf(&out, "\n\n%s", indent(block("yaml", s.YAML), len(number)))
		}
	}
	if i.Repeat != "" {
		fmt.Fprintf(&out, "\n## Repeat it\n\n%s", block("sh", i.Repeat))
	}
	if i.Replay != "" {
		fmt.Fprintf(&out, "\nThis needs the replay file, %s, and the scenario that it names.\n", code(i.Replay))
	}
	return out.String()
}

var (
	ordinary  = regexp.MustCompile(`^[\pL\pN(),.:;'"/-]+$`)
	link      = regexp.MustCompile(`(?i)://|www\.|^:.+:`)
	backticks = regexp.MustCompile("`+")
)

// inline puts a text on one line, with each word as code that could be taken for more
// than a word. A backslash would not stop a mention or a link.
func inline(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if !ordinary.MatchString(word) || link.MatchString(word) {
			words[i] = code(word)
		}
	}
	return strings.Join(words, " ")
}

// fence returns more backticks than a text has in a row.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func code(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	marks := fence(text, 1)
	if len(marks) > 1 {
		text = " " + text + " "
	}
	return marks + text + marks
}

func block(language, text string) string {
	marks := fence(text, 3)
	return marks + language + "\n" + strings.Trim(text, "\n") + "\n" + marks + "\n"
}

func folded(summary, content string) string {
	return "<details><summary>" + summary + "</summary>\n\n" + content + "\n</details>\n"
}

// indent keeps lines within an item of a list.
func indent(text string, width int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString(strings.Repeat(" ", width))
		}
		out.WriteString(line)
	}
	return out.String()
}
