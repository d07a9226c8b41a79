// Package suggest suggests corrections for misspelled names.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// FindNearest returns the name with the smallest edit distance to word. names must not be empty.
func FindNearest[S ~string](word string, names []S) S {
	const maxWordBytes = 200 // bounds the cost of the edit distance
	word = strings.ToLower(word[:min(len(word), maxWordBytes)])
	return slices.MinFunc(names, func(a, b S) int {
		return cmp.Compare(computeDistance(word, a), computeDistance(word, b))
	})
}

func computeDistance[S ~string](word string, name S) int {
	return levenshtein.ComputeDistance(word, strings.ToLower(string(name)))
}

// FormatChoices lists the valid names, and suggests one that is close to word.
func FormatChoices[S ~string](word string, names []S) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = string(name)
	}
	text := "expected one of " + strings.Join(list, ", ")
	if nearest := FindNearest(word, list); len(word) <= 2*len(nearest) && 2*computeDistance(strings.ToLower(word), nearest) <= len(nearest) {
		text = "did you mean " + nearest + "? (" + text + ")"
	}
	return text
}
