package signature_test

import (
	"testing"
	"time"

	"example.com/netop/release/internal/signature"
	"example.com/netop/release/internal/testing/signer"
)

func FuzzCheck(f *testing.F) {
	const signed, other = "sha256:aaaa", "sha256:aaab"
	key := signer.New()
	keyring, err := signature.ParseKeyring([]byte(key.Armored()))
	if err != nil {
		f.Fatal(err)
	}
	claim := signer.Claim(signed)
	for _, seed := range [][]byte{key.Sign(claim), key.SignV3(claim), signer.Compress(key.Sign(claim))} {
		if err := keyring.Check(seed, signed, time.Now()); err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	f.Add(key.Sign(signer.Claim(other) + "x"))
	f.Add(key.Binary())
	f.Add([]byte(key.Armored()))

	f.Fuzz(func(t *testing.T, data []byte) {
		if keyring.Check(data, other, time.Now()) == nil {
			t.Error("accepted a digest that was never signed")
		}
		if parsed, err := signature.ParseKeyring(data); err == nil && parsed.Check(data, other, time.Now()) == nil {
			t.Error("accepted a keyring as a signature")
		}
	})
}
