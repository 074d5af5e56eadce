package signature_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/internal/testing/signer"
	"example.com/netop/release/internal/signature"
)

const digest = "sha256:aaaa"

func TestCheck(t *testing.T) {
	key, claim := signer.New(), signer.Claim(digest)
	keyring, err := signature.ParseKeyring(key.Binary())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	edited := func(from, to string) []byte { return key.Sign(strings.Replace(claim, from, to, 1)) }
	altered := func(signed []byte) []byte { return bytes.Replace(signed, []byte("bbbb"), []byte("aaaa"), 1) }
	other := signer.Claim("sha256:bbbb")

	for name, c := range map[string]struct {
		signature []byte
		refusal   string
	}{
		"version 4":                {key.Sign(claim), ""},
		"version 3":                {key.SignV3(claim), ""},
		"compressed":               {signer.Compress(key.SignV3(claim)), ""},
		"within its lifetime":      {key.SignFor(claim, 7200), ""},
		"past its lifetime":        {key.SignFor(claim, 60), "expired"},
		"by another key":           {signer.New().Sign(claim), "not in the keyring"},
		"unsigned":                 {signer.Unsigned(claim), "not signed"},
		"empty":                    {nil, "not an OpenPGP"},
		"plain text":               {[]byte(claim), "not an OpenPGP"},
		"altered, version 4":       {altered(key.Sign(other)), "not valid"},
		"altered, version 3":       {altered(key.SignV3(other)), "not valid"},
		"after an unsigned claim":  {slices.Concat(signer.Unsigned(claim), key.Sign(other)), "not signed"},
		"before an unsigned claim": {slices.Concat(key.Sign(other), signer.Unsigned(claim)), `is for "sha256:bbbb"`},
		"for another digest":       {key.Sign(other), `is for "sha256:bbbb"`},
		"of another type":          {edited("atomic", "other"), "critical.type"},
		"without a reference":      {edited("example.test/release", ""), "docker-reference is empty"},
		"with an unknown field":    {edited(`"type"`, `"new":1,"type"`), `unknown field "new"`},
		"with a second value":      {key.Sign(claim + "{}"), "goes on after"},
		"too large":                {key.Sign(claim + strings.Repeat(" ", 50<<10)), "larger than 50 KiB"},
		"too large once unpacked":  {signer.Compress(key.Sign(claim + strings.Repeat(" ", 1<<20))), "more than 1 MiB"},
		"compressed twice":         {signer.Compress(signer.Compress(key.Sign(claim))), "holds a *packet.Compressed"},
	} {
		t.Run(name, func(t *testing.T) {
			expectRefusal(t, keyring.Check(c.signature, digest, time.Now().Add(time.Hour)), c.refusal)
		})
	}

	t.Run("cut short anywhere", func(t *testing.T) {
		whole := key.Sign(claim)
		for n := range whole {
			NewWithT(t).Expect(keyring.Check(whole[:n], digest, time.Now())).NotTo(Succeed(), "after %d bytes", n)
		}
	})
}

func TestAKeySignsOnlyInItsLifetime(t *testing.T) {
	for lifetime, refusal := range map[time.Duration]string{time.Hour: "signed after key", 48 * time.Hour: ""} {
		key := signer.NewExpiring(lifetime)
		keyring, err := signature.ParseKeyring(key.Binary())
		expectRefusal(t, err, "")
		expectRefusal(t, keyring.Check(key.Sign(signer.Claim(digest)), digest, time.Now().AddDate(1, 0, 0)), refusal)
	}
}

func expectRefusal(t *testing.T, err error, refusal string) {
	t.Helper()
	if refusal == "" {
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
	} else {
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(refusal)))
	}
}

func TestKeyringForms(t *testing.T) {
	key, other := signer.New(), signer.New()
	for name, text := range map[string]string{
		"binary":            string(key.Binary()),
		"armored":           key.Armored(),
		"after a listing":   "pub 4096R/FD431D51\nuid Someone\n\n" + key.Armored(),
		"with CRLF and BOM": "\ufeff" + strings.ReplaceAll(key.Armored(), "\n", "\r\n"),
		"in a second block": other.Armored() + "and\n" + key.Armored(),
	} {
		t.Run(name, func(t *testing.T) {
			keyring, err := signature.ParseKeyring([]byte(text))
			expectRefusal(t, err, "")
			expectRefusal(t, keyring.Check(key.Sign(signer.Claim(digest)), digest, time.Now()), "")
		})
	}
}
