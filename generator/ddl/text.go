package ddl

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// encodingNamed gives nil for no name.
func encodingNamed(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	e, err := htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-", "latin", 1))
	if err != nil {
		return nil, fmt.Errorf("the encoding %q is not known; name one such as latin1, windows-1252, windows-1250, iso-8859-15 or shift_jis", name)
	}
	return e, nil
}

// readText reads a file that is not UTF-8 in the other encoding, if there is one. Each
// byte that is still no text becomes one U+FFFD, so that DDS keeps its columns.
func readText(path string, other encoding.Encoding) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileSize {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB; split it", path, maxFileSize>>20)
	}
	if other == nil || utf8.Valid(data) {
		other = encoding.Nop
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(other.NewDecoder()), data); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	text := strings.Map(func(r rune) rune {
		if r == 0 {
			return utf8.RuneError
		}
		return r
	}, strings.TrimRight(string(data), "\x00"))
	return withoutSequenceNumbers(lineEnds.Replace(text)), nil
}

// isText is false if some bytes of s could not be decoded.
func isText(s string) bool { return !strings.ContainsRune(s, utf8.RuneError) }
