package signature_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/internal/testing/signer"
	"example.com/netop/release/internal/signature"
)

const image = "example.test/release@" + digest

// stores stands in for the ConfigMaps and the web. The host "broken" always fails.
type stores struct {
	saved, served map[string][]byte
	asked         []string
}

func (s *stores) verify(verifier *signature.Verifier, image string) error {
	return verifier.Verify(context.Background(), image, signature.Sources{
		Saved: func(context.Context) (map[string][]byte, error) {
			if s.saved == nil {
				return nil, errors.New("forbidden")
			}
			return s.saved, nil
		},
		Get: func(_ context.Context, address *url.URL) (io.ReadCloser, error) {
			s.asked = append(s.asked, address.String())
			if body, found := s.served[strings.TrimPrefix(address.String(), "https://")]; found {
				return io.NopCloser(bytes.NewReader(body)), nil
			} else if address.Host == "broken" {
				return nil, errors.New("500")
			}
			return nil, fs.ErrNotExist
		},
	}, time.Now())
}

func newVerifier(g Gomega, data map[string]string) *signature.Verifier {
	verifier, err := signature.NewVerifier(data, nil)
	g.Expect(err).NotTo(HaveOccurred())
	return verifier
}

func TestTrustThatIsRefused(t *testing.T) {
	key := signer.New().Armored()
	for refusal, data := range map[string]map[string]string{
		"no key starts with verifier-public-key-": {"store-a": "https://a", "key": key},
		"no key starts with store-":               {"verifier-public-key-a": key},
		"verifier-public-key-b: ":                 {"verifier-public-key-a": key, "verifier-public-key-b": "text", "store-a": "https://a"},
		"verifier-public-key-a: it holds no":      {"verifier-public-key-a": "", "store-a": "https://a"},
		"store-a is not an http":                  {"verifier-public-key-a": key, "store-a": "ftp://a"},
	} {
		_, err := signature.NewVerifier(data, nil)
		expectRefusal(t, err, refusal)
	}
}

func TestOnlyADigestAndAKeyCanVerify(t *testing.T) {
	verifier := newVerifier(NewWithT(t), map[string]string{"verifier-public-key-a": signer.New().Armored(), "store-a": "https://a"})
	s := &stores{}
	for _, name := range []string{"", "example.test/release:4.22", digest, "a@sha256:", "a@sha256:../b", image + "\n", image + "@"} {
		expectRefusal(t, s.verify(verifier, name), "named by its digest")
	}
	expectRefusal(t, s.verify(&signature.Verifier{}, image), "no key is trusted")
	NewWithT(t).Expect(s.asked).To(BeEmpty())
}

func TestEveryKeyringMustSign(t *testing.T) {
	g, claim := NewWithT(t), signer.Claim(digest)
	a, b, c := signer.New(), signer.New(), signer.New()
	folder := filepath.Join(t.TempDir(), "sha256=aaaa")
	verifier := newVerifier(g, map[string]string{
		"verifier-public-key-a": a.Armored(), "verifier-public-key-b": b.Armored(), "verifier-public-key-c": c.Armored(),
		"store-web": "https://web/base/\n", "store-disk": "file://" + filepath.Dir(folder),
	})
	s := &stores{saved: map[string][]byte{"sha256-aaaa-0": b.Sign(claim), "sha256-other-0": a.Sign(claim)}}
	expectRefusal(t, s.verify(verifier, image), "no good signature by verifier-public-key-a, verifier-public-key-c:")

	s.served = map[string][]byte{"web/base/sha256=aaaa/signature-1": a.Sign(claim)}
	expectRefusal(t, s.verify(verifier, image), "no good signature by verifier-public-key-c:")
	g.Expect(verifier.Verified()).To(BeEmpty())

	g.Expect(os.Mkdir(folder, 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(folder, "signature-1"), c.Sign(claim), 0o600)).To(Succeed())
	expectRefusal(t, s.verify(verifier, image), "")
	g.Expect(verifier.Verified()).To(HaveExactElements(HaveField("Signatures", HaveLen(3))))
}

func TestSearchGoesPastFailuresButNotPastAGap(t *testing.T) {
	g, key := NewWithT(t), signer.New()
	good := key.Sign(signer.Claim(digest))
	verifier := newVerifier(g, map[string]string{
		"verifier-public-key-a": key.Armored(), "store-1": "https://me:hunter2@broken", "store-2": "https://gap", "store-3": "https://last",
	})
	s := &stores{served: map[string][]byte{"gap/sha256=aaaa/signature-2": good, "last/sha256=aaaa/signature-1": {}}}
	g.Expect(s.verify(verifier, image)).To(MatchError(And(
		ContainSubstring("ConfigMaps: forbidden"), ContainSubstring("signature-9 of https://broken: 500"), Not(ContainSubstring("hunter2")))))
	g.Expect(s.asked).To(HaveLen(9 + 1 + 2))

	s.served["last/sha256=aaaa/signature-2"] = good
	g.Expect(s.verify(verifier, image)).To(Succeed())
}

func TestTheLatestSuccessesAreRemembered(t *testing.T) {
	g, key := NewWithT(t), signer.New()
	verifier := newVerifier(g, map[string]string{"verifier-public-key-a": key.Armored(), "store-a": "https://a"})
	for n := range 65 {
		digest := fmt.Sprintf("sha256:%02d", n)
		s := &stores{saved: map[string][]byte{strings.Replace(digest, ":", "-", 1): key.Sign(signer.Claim(digest))}}
		g.Expect(s.verify(verifier, "a@"+digest)).To(Succeed())
	}
	g.Expect(new(stores).verify(verifier, "mirror@sha256:01")).To(Succeed())
	g.Expect(new(stores).verify(verifier, "a@sha256:00")).NotTo(Succeed())
}
