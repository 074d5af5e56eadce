package signature

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	maxPerStore = 9
	// A store that stalls must leave time for the next.
	readTimeout = 30 * time.Second
)

// Sources are the ways to reach signatures.
type Sources struct {
	// Saved returns those kept in the cluster, by keys that start with [KeyPrefix].
	Saved func(context.Context) (map[string][]byte, error)
	// Get opens an http or https URL. Its error for a 404 is [fs.ErrNotExist].
	Get func(context.Context, *url.URL) (io.ReadCloser, error)
}

// KeyPrefix starts the ConfigMap keys of a digest's signatures.
func KeyPrefix(digest string) string { return strings.Replace(digest, ":", "-", 1) }

type candidate struct {
	place     string
	signature []byte
	err       error
}

func (s Sources) search(ctx context.Context, stores []*url.URL, digest string) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		saved, err := s.Saved(ctx)
		if err != nil && !yield(candidate{place: "ConfigMaps", err: err}) {
			return
		}
		for _, key := range slices.Sorted(maps.Keys(saved)) {
			if strings.HasPrefix(key, KeyPrefix(digest)) && !yield(candidate{place: key, signature: saved[key]}) {
				return
			}
		}
		for _, store := range stores {
			for n := 1; n <= maxPerStore; n++ {
				address := store.JoinPath(strings.Replace(digest, ":", "=", 1), fmt.Sprintf("signature-%d", n))
				signature, err := s.read(ctx, address)
				if errors.Is(err, fs.ErrNotExist) {
					break
				}
				place := fmt.Sprintf("signature-%d of %s://%s%s", n, store.Scheme, store.Host, store.Path)
				if !yield(candidate{place: place, signature: signature, err: err}) || ctx.Err() != nil {
					return
				}
			}
		}
	}
}

// read returns one byte more than a signature may have, so that the check can tell.
func (s Sources) read(ctx context.Context, address *url.URL) (_ []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var body io.ReadCloser
	if address.Scheme == "file" {
		body, err = os.Open(address.Path) //nolint:gosec // the store is trusted, and a digest has no slash
	} else {
		body, err = s.Get(ctx, address)
	}
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, MaxSize+1))
}
