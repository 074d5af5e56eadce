// Package signature checks the "atomic container signatures" of release images.
package signature

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/crypto/openpgp"        //nolint:staticcheck // its maintained forks dropped version 3 signatures, which Red Hat's releases have
	"golang.org/x/crypto/openpgp/packet" //nolint:staticcheck // as above
)

const (
	// MaxSize is that of a signature as stored.
	MaxSize         = 50 << 10
	maxInflatedSize = 1 << 20
	claimType       = "atomic container signature"
	armorOpening    = "-----BEGIN PGP "
)

// Keyring holds keys, any one of which may sign.
type Keyring struct{ keys openpgp.EntityList }

// ParseKeyring reads binary keys, or any number of armored blocks with text between them.
func ParseKeyring(data []byte) (keyring Keyring, err error) {
	defer refuseOnPanic(&err)
	blocks := bytes.Split(data, []byte(armorOpening))[1:]
	if len(blocks) == 0 {
		keyring.keys, err = openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	for _, block := range blocks {
		keys, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(append([]byte(armorOpening), block...)))
		if err != nil {
			return Keyring{}, err
		}
		keyring.keys = append(keyring.keys, keys...)
	}
	if err == nil && len(keyring.keys) == 0 {
		err = errors.New("it holds no OpenPGP key")
	}
	return keyring, err
}

// Check returns nil if signature is by one of the keys, still valid, and for the digest.
func (k Keyring) Check(signature []byte, digest string, now time.Time) (err error) {
	defer refuseOnPanic(&err)
	if len(signature) > MaxSize {
		return fmt.Errorf("the signature is larger than %d KiB", MaxSize>>10)
	}
	if signature, err = inflate(signature); err != nil {
		return fmt.Errorf("not an OpenPGP signed message: %w", err)
	}
	message, err := openpgp.ReadMessage(bytes.NewReader(signature), k.keys, nil, nil)
	switch {
	case err != nil:
		return fmt.Errorf("not an OpenPGP signed message: %w", err)
	case !message.IsSigned:
		return errors.New("the message is not signed")
	case message.SignedBy == nil:
		return fmt.Errorf("signed by key %016X, which is not in the keyring", message.SignedByKeyId)
	}
	// The library checks the signature when the body's end is read.
	body, err := io.ReadAll(message.UnverifiedBody)
	switch v4 := message.Signature; {
	case err != nil:
		return fmt.Errorf("reading the signed message: %w", err)
	case message.SignatureError != nil:
		return fmt.Errorf("the signature is not valid: %w", message.SignatureError)
	case v4 == nil && message.SignatureV3 == nil:
		return errors.New("the message has no signature packet")
	case v4 != nil && v4.SigLifetimeSecs != nil && *v4.SigLifetimeSecs > 0: // zero is for ever
		if expiry := v4.CreationTime.Add(time.Duration(*v4.SigLifetimeSecs) * time.Second); now.After(expiry) {
			return fmt.Errorf("the signature expired on %s", expiry.UTC().Format(time.RFC3339))
		}
	}
	return cmp.Or(k.checkKeyLifetime(message), checkClaim(body, digest))
}

// checkKeyLifetime goes by when the signature was made, so that old releases outlive their key.
func (k Keyring) checkKeyLifetime(message *openpgp.MessageDetails) error {
	var signed time.Time
	if message.Signature != nil {
		signed = message.Signature.CreationTime
	} else {
		signed = message.SignatureV3.CreationTime
	}
	// A subkey ends with its primary key.
	for _, key := range append(k.keys.KeysById(message.SignedBy.Entity.PrimaryKey.KeyId), *message.SignedBy) {
		if key.SelfSignature == nil || key.SelfSignature.KeyLifetimeSecs == nil || *key.SelfSignature.KeyLifetimeSecs == 0 {
			continue
		}
		if expiry := key.PublicKey.CreationTime.Add(time.Duration(*key.SelfSignature.KeyLifetimeSecs) * time.Second); signed.After(expiry) {
			return fmt.Errorf("signed after key %016X expired on %s", key.PublicKey.KeyId, expiry.UTC().Format(time.RFC3339))
		}
	}
	return nil
}

// inflate undoes one level of compression, and allows only the packets of a
// signed message. The library would unpack 32 levels, with no limit on their size.
func inflate(message []byte) ([]byte, error) {
	first, err := packet.Read(bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	if compressed, ok := first.(*packet.Compressed); ok {
		if message, err = io.ReadAll(io.LimitReader(compressed.Body, maxInflatedSize+1)); err != nil {
			return nil, err
		}
	}
	if len(message) > maxInflatedSize {
		return nil, fmt.Errorf("it unpacks to more than %d MiB", maxInflatedSize>>20)
	}
	for rest := bytes.NewReader(message); rest.Len() > 0; {
		next, err := packet.Read(rest)
		if err != nil {
			return nil, err
		}
		switch next := next.(type) {
		case *packet.OnePassSignature, *packet.Signature, *packet.SignatureV3:
		case *packet.LiteralData:
			if _, err := io.Copy(io.Discard, next.Body); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("it holds a %T", next)
		}
	}
	return message, nil
}

func checkClaim(body []byte, digest string) error {
	var claim struct {
		Critical struct {
			Type  string
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			}
			Identity struct {
				Reference string `json:"docker-reference"`
			}
		}
		Optional struct {
			Creator   string
			Timestamp int64
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	switch err, critical := decoder.Decode(&claim), &claim.Critical; {
	case err != nil:
		return fmt.Errorf("the signed message is not a container signature: %w", err)
	case !json.Valid(body):
		return errors.New("the signed message goes on after its JSON value")
	case critical.Type != claimType:
		return fmt.Errorf("critical.type is %.100q, not %q", critical.Type, claimType)
	case critical.Identity.Reference == "":
		return errors.New("critical.identity.docker-reference is empty")
	case critical.Image.Digest != digest:
		return fmt.Errorf("the signature is for %.100q", critical.Image.Digest)
	}
	return nil
}

// refuseOnPanic is needed because the library is frozen, and reads what anyone may have written.
func refuseOnPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("malformed OpenPGP data: %v", cause)
	}
}
