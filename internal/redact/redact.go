// Package redact keeps credentials out of text that people will read.
package redact

import (
	"regexp"
	"strings"
)

// Mask stands in for a hidden value.
const Mask = "***"

// The match runs to the last @, since a malformed URL may have one in its password.
var userInfo = regexp.MustCompile(`(://[^\s/:@"]*:)[^\s"]*@`)

// Text hides the password of every URL in text, and each of secrets.
func Text(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, Mask)
		}
	}
	return userInfo.ReplaceAllString(text, "${1}"+Mask+"@")
}

// Message is [Text] as the API server will store it: valid UTF-8, of at most limit bytes.
func Message(text string, limit int) string {
	const cut = " [cut short]"
	if text = strings.ToValidUTF8(Text(text), "?"); len(text) > limit {
		text = strings.ToValidUTF8(text[:limit-len(cut)], "") + cut
	}
	return text
}

// Error returns err with [Text] applied to its message. It still unwraps to err.
func Error(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	if text := Text(err.Error(), secrets...); text != err.Error() {
		return Reworded(err, text)
	}
	return err
}

// Reworded has text as its message, and unwraps to err.
func Reworded(err error, text string) error { return redacted{text: text, cause: err} }

type redacted struct {
	text  string
	cause error
}

func (r redacted) Error() string { return r.text }
func (r redacted) Unwrap() error { return r.cause }
