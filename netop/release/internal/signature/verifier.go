package signature

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// TrustAnnotation marks the ConfigMap of a payload that holds keys and stores.
const TrustAnnotation = "release.openshift.io/verification-config-map"

const cachedDigests = 64

var digestPattern = regexp.MustCompile(`^[a-z0-9]+([.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$`)

// Verifier requires one good signature by every keyring. Its zero value refuses everything.
type Verifier struct {
	keyrings map[string]Keyring
	stores   []*url.URL

	mu       sync.Mutex
	verified []Verified // oldest first
}

// Verified is a digest, with the signatures that vouched for it.
type Verified struct {
	Digest     string
	Signatures [][]byte
}

// NewVerifier takes the data of the ConfigMap with [TrustAnnotation].
func NewVerifier(text map[string]string, binary map[string][]byte) (*Verifier, error) {
	v, data := &Verifier{keyrings: map[string]Keyring{}}, map[string]string{}
	maps.Copy(data, text)
	for key, value := range binary {
		data[key] = string(value)
	}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		switch {
		case strings.HasPrefix(key, "verifier-public-key-"):
			keyring, err := ParseKeyring([]byte(data[key]))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			v.keyrings[key] = keyring
		case strings.HasPrefix(key, "store-"):
			store, err := url.Parse(strings.TrimSpace(data[key]))
			if err != nil || !slices.Contains([]string{"http", "https", "file"}, store.Scheme) {
				return nil, fmt.Errorf("%s is not an http, https or file URL", key)
			}
			v.stores = append(v.stores, store)
		}
	}
	switch {
	case !v.TrustsAny():
		return nil, errors.New("no key starts with verifier-public-key-")
	case len(v.stores) == 0:
		return nil, errors.New("no key starts with store-")
	}
	return v, nil
}

// TrustsAny is false for the zero value.
func (v *Verifier) TrustsAny() bool { return len(v.keyrings) > 0 }

// Digest is what follows an image's last @, or empty.
func Digest(image string) string {
	at := strings.LastIndex(image, "@")
	if at < 0 || !digestPattern.MatchString(image[at+1:]) {
		return ""
	}
	return image[at+1:]
}

// Verify looks for signatures of the image in sources.Saved, and then in the stores.
func (v *Verifier) Verify(ctx context.Context, image string, sources Sources, now time.Time) error {
	digest := Digest(image)
	switch {
	case digest == "":
		return errors.New("only an image that is named by its digest can be verified")
	case !v.TrustsAny():
		return fmt.Errorf("no key is trusted: the local payload has no ConfigMap annotated %s", TrustAnnotation)
	case slices.ContainsFunc(v.Verified(), func(known Verified) bool { return known.Digest == digest }):
		return nil
	}
	unsatisfied, result := slices.Sorted(maps.Keys(v.keyrings)), Verified{Digest: digest}
	var causes []error
	for found := range sources.search(ctx, v.stores, digest) {
		if found.err != nil {
			causes = append(causes, fmt.Errorf("%s: %w", found.place, found.err))
			continue
		}
		before := len(unsatisfied)
		unsatisfied = slices.DeleteFunc(unsatisfied, func(name string) bool {
			err := v.keyrings[name].Check(found.signature, digest, now)
			if err != nil {
				causes = append(causes, fmt.Errorf("%s, against %s: %w", found.place, name, err))
			}
			return err == nil
		})
		if len(unsatisfied) < before {
			result.Signatures = append(result.Signatures, found.signature)
		}
		if len(unsatisfied) == 0 {
			v.remember(result)
			return nil
		}
	}
	if len(causes) == 0 {
		causes = append(causes, errors.New("no store has a signature"))
	}
	return fmt.Errorf("%s has no good signature by %s: %w", digest, strings.Join(unsatisfied, ", "), errors.Join(causes...))
}

// Verified returns the latest successes.
func (v *Verifier) Verified() []Verified {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.verified)
}

func (v *Verifier) remember(result Verified) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.verified = append(v.verified[max(0, len(v.verified)+1-cachedDigests):], result)
}
