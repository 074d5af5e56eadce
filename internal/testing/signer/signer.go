// Package signer makes keys and release signatures for tests. It panics on an error.
//
//nolint:staticcheck // the library that the signatures are checked with
package signer

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/crypto/openpgp"
	"golang.org/x/crypto/openpgp/armor"
	"golang.org/x/crypto/openpgp/packet"
)

// Key is a new RSA key.
type Key struct{ entity *openpgp.Entity }

// New makes a small key, which is quick.
func New() Key {
	return Key{must(openpgp.NewEntity("test", "", "", &packet.Config{RSABits: 1024, DefaultHash: crypto.SHA256}))}
}

// NewExpiring makes a key whose life began a day ago.
func NewExpiring(lifetime time.Duration) Key {
	born := time.Now().Add(-24 * time.Hour)
	config := &packet.Config{RSABits: 1024, DefaultHash: crypto.SHA256, Time: func() time.Time { return born }}
	entity := must(openpgp.NewEntity("test", "", "", config))
	for _, identity := range entity.Identities {
		identity.SelfSignature.KeyLifetimeSecs = new(uint32(lifetime.Seconds()))
		check(identity.SelfSignature.SignUserId(identity.UserId.Id, entity.PrimaryKey, entity.PrivateKey, config))
	}
	return Key{entity}
}

// Claim is the message that vouches for a digest.
func Claim(digest string) string {
	return fmt.Sprintf(`{"critical":{"type":"atomic container signature","image":{"docker-manifest-digest":%q},`+
		`"identity":{"docker-reference":"example.test/release"}},"optional":{"creator":"test"}}`, digest)
}

// Binary is the public key.
func (k Key) Binary() []byte {
	var out bytes.Buffer
	check(k.entity.Serialize(&out))
	return out.Bytes()
}

// Armored is the public key as text.
func (k Key) Armored() string {
	var out bytes.Buffer
	fill(must(armor.Encode(&out, openpgp.PublicKeyType, nil)), k.Binary())
	return out.String() + "\n"
}

// Sign makes a message with a version 4 signature.
func (k Key) Sign(body string) []byte { return k.SignFor(body, 0) }

// SignFor is [Key.Sign] with a lifetime, which starts now.
func (k Key) SignFor(body string, seconds uint32) []byte {
	private, hash := k.entity.PrivateKey, sha256.New()
	hash.Write([]byte(body))
	signature := &packet.Signature{
		PubKeyAlgo: private.PubKeyAlgo, Hash: crypto.SHA256, CreationTime: time.Now(), IssuerKeyId: &private.KeyId, SigLifetimeSecs: &seconds,
	}
	check(signature.Sign(hash, private, nil))
	out := bytes.NewBuffer(k.opening(body))
	check(signature.Serialize(out))
	return out.Bytes()
}

// SignV3 makes a message with a version 3 signature (RFC 4880, 5.2.2), which the library only reads.
func (k Key) SignV3(body string) []byte {
	const oldFormatSignature, version, algorithmRSA, algorithmSHA256 = 0x89, 3, 1, 8
	hashed := []byte{byte(packet.SigTypeBinary), 0x60, 0, 0, 0} // and a time
	sum := sha256.Sum256(append([]byte(body), hashed...))
	value := must(rsa.SignPKCS1v15(nil, k.entity.PrivateKey.PrivateKey.(*rsa.PrivateKey), crypto.SHA256, sum[:]))
	content := slices.Concat([]byte{version, byte(len(hashed))}, hashed, binary.BigEndian.AppendUint64(nil, k.entity.PrivateKey.KeyId),
		[]byte{algorithmRSA, algorithmSHA256}, sum[:2], binary.BigEndian.AppendUint16(nil, uint16(8*len(value))), value)
	return slices.Concat(k.opening(body), binary.BigEndian.AppendUint16([]byte{oldFormatSignature}, uint16(len(content))), content)
}

func (k Key) opening(body string) []byte {
	var out bytes.Buffer
	private := k.entity.PrivateKey
	check((&packet.OnePassSignature{Hash: crypto.SHA256, PubKeyAlgo: private.PubKeyAlgo, KeyId: private.KeyId, IsLast: true}).Serialize(&out))
	return append(out.Bytes(), Unsigned(body)...)
}

// Unsigned makes a message without a signature.
func Unsigned(body string) []byte {
	var out buffer
	fill(must(packet.SerializeLiteral(&out, true, "", 0)), []byte(body))
	return out.Bytes()
}

// Compress wraps a message as GnuPG does.
func Compress(message []byte) []byte {
	var out buffer
	fill(must(packet.SerializeCompressed(&out, packet.CompressionZIP, nil)), message)
	return out.Bytes()
}

type buffer struct{ bytes.Buffer }

func (*buffer) Close() error { return nil }

func fill(w io.WriteCloser, content []byte) {
	must(w.Write(content))
	check(w.Close())
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
