// Package mask holds the key of a deployment's masks, and does with it whatever
// would otherwise put a masked column's clear value, or a way to guess it, into MySQL.
package mask

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"os"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

const (
	// Variable is the environment's name for the key.
	Variable = "CCDGEN_MASK_KEY"
	// Shortest is the fewest bytes of a key.
	Shortest = 32
)

// Key is a secret. It is behind a function, so that no format prints it.
type Key struct{ secret func() string }

// FromEnvironment reads the key, which may be missing. The line's end that a file leaves is no part of it.
func FromEnvironment() *Key {
	secret := strings.TrimSpace(os.Getenv(Variable))
	return &Key{secret: func() string { return secret }}
}

// IsMissing reports whether the variable was empty or not set.
func (k *Key) IsMissing() bool { return k.secret() == "" }

// IsUsable reports whether the key is long enough.
func (k *Key) IsUsable() bool { return len(k.secret()) >= Shortest }

// ForValues gives the HMAC of the rule hash. It takes the key as it is, so that the shop can work out the same.
func (k *Key) ForValues() hash.Hash { return hmac.New(sha256.New, []byte(k.secret())) }

// ForRows gives an HMAC for a digest of whole rows. Without a key, a short value
// could be found from such a digest by trying all that it might be.
func (k *Key) ForRows() hash.Hash { return hmac.New(sha256.New, k.derive("rows")) }

// Digest tells one key from another, and may be stored.
func (k *Key) Digest() string { return hex.EncodeToString(k.derive("digest")[:8]) }

// derive gives a key for one purpose. It is not the hash of any value, which MySQL might hold.
func (k *Key) derive(purpose string) []byte {
	key, _ := hkdf.Key(sha256.New, []byte(k.secret()), []byte("ccdgen mask"), purpose, sha256.Size) // the size is valid
	return key
}

func (k *Key) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(k.derive("seal"))   // the size is valid
	gcm, _ := cipher.NewGCMWithRandomNonce(block) // the block is AES
	return gcm
}

// Seal encrypts a row that has to be kept until it can be written.
func (k *Key) Seal(row value.Image) []byte {
	text, _ := json.Marshal(row) // a cell always marshals
	return k.cipher().Seal(nil, nil, text, nil)
}

// Open gives a sealed row back. It gives nil if k is nil, or is not the key that sealed it.
func (k *Key) Open(sealed []byte) (row value.Image) {
	if k == nil {
		return nil
	}
	text, err := k.cipher().Open(nil, nil, sealed, nil)
	if err != nil || json.Unmarshal(text, &row) != nil {
		return nil
	}
	return row
}
