package config

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// validatePlainText refuses what could not be handed to a program as one line of text.
func validatePlainText(r *report, field, text string) {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		r.refuse(field, "%.80q is not one line of plain text: remove line breaks and other control characters", text)
	}
}
