package signature_test

import (
	"testing"
	"time"

	"example.com/internal/testing/signer"
	"example.com/netop/release/internal/signature"
)

// The key is part of the input, since each of the fuzzer's processes makes another.
func FuzzCheck(f *testing.F) {
	const other = "sha256:aaab"
	key, claim := signer.New(), signer.Claim(digest)
	for _, seed := range [][]byte{key.Sign(claim), key.SignV3(claim), signer.Compress(key.Sign(claim)), key.Sign(signer.Claim(other) + "x")} {
		f.Add(key.Binary(), seed)
	}
	f.Add([]byte(key.Armored()), signer.Unsigned(signer.Claim(other)))

	f.Fuzz(func(t *testing.T, keys, message []byte) {
		if keyring, err := signature.ParseKeyring(keys); err == nil && keyring.Check(message, other, time.Now()) == nil {
			t.Error("accepted a digest that was never signed")
		}
	})
}
