package apply

import (
	"bytes"

	"example.com/internal/limit"
)

// isIntact tells stored fingerprints from other bytes, which would be kept, and written back, for good.
func isIntact(stored []byte) bool {
	if len(stored) == 0 || len(stored)%recordSize != 0 || len(stored)/recordSize > limit.Fingerprints {
		return false
	}
	for at := recordSize; at < len(stored); at += recordSize {
		if bytes.Compare(stored[at-recordSize:][:len(objectID{})], stored[at:][:len(objectID{})]) >= 0 {
			return false
		}
	}
	return true
}
