package generate

import (
	"regexp"
	"slices"
	"strings"
)

// The words of a field's name are all that says what the field means.
var (
	// pointers name or select something else, or pick one of several shapes. A
	// changed one would point at nothing.
	pointers = slices.Concat(claims, strings.Fields(`token password credential credentials auth account tenant project
		image version region zone type kind group class provider backend source mode tls ssl json yaml script query expression`))
	// claims are the pointers to what two objects may be unable to share.
	claims = strings.Fields(`ref refs reference references name names id ids uid uuid guid arn key keys secret secrets
		namespace namespaces selector selectors url urls uri host hosts hostname domain email username endpoint endpoints
		address port ports path paths target targets`)
	// switches change whether the operator works or cleans up at all.
	switches = strings.Fields(`pause paused suspend suspended stop stopped hold dry manage managed management unmanaged
		delete deletion retain retention keep preserve orphan prune purge protect protected protection
		reclaim cleanup cascade finalizer finalizers ttl deadline adopt adoption`)
	// prose is free text, which any value suits.
	prose = strings.Fields(`description message text title comment comments note notes summary greeting foo`)
	// counts are safe to set where the sample does not, and may be zero.
	counts = strings.Fields(`replicas size count instances members nodes workers`)
	// bags are maps that take any key.
	bags = strings.Fields(`data tags labels annotations env environment`)
	// releases name a version of something, which users move on and back.
	releases = strings.Fields(`image version tag`)

	word = regexp.MustCompile(`[A-Z]{2,}s?\b|[A-Z]?[a-z0-9]+|[A-Z]+`)
)

func words(field string) []string {
	all := word.FindAllString(field, -1)
	for i := range all {
		all[i] = strings.ToLower(all[i])
	}
	return all
}

func mentions(field string, vocabulary []string) bool {
	return slices.ContainsFunc(words(field), func(w string) bool { return slices.Contains(vocabulary, w) })
}

// endsIn reports whether the last word of a field's name, which says what it is, is among some.
func endsIn(field string, vocabulary []string) bool {
	all := words(field)
	return len(all) > 0 && slices.Contains(vocabulary, all[len(all)-1])
}

func isPointer(field string) bool { return mentions(field, pointers) || strings.HasSuffix(field, "ID") }
