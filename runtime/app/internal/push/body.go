package push

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/feed/flatfile"
)

// mostParts bounds the memory of a request, whose records are on disk.
const mostParts = 10_000

// spool is a file for a request's body. Where an open file can be removed it has
// no name, so not even a crash leaves row values behind.
type spool struct {
	file *os.File
	// named is true if the file could not be removed while open.
	named bool
}

func newSpool(c *deploy.Config) (*spool, error) {
	const fault = "push needs a state_dir that can be written: %w"
	dir := c.Resolve(c.StateDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf(fault, err)
	}
	file, err := os.CreateTemp(dir, "push-")
	if err != nil {
		return nil, fmt.Errorf(fault, err)
	}
	err = os.Remove(file.Name())
	return &spool{file: file, named: err != nil}, nil
}

func (s *spool) remove() {
	_ = s.file.Close()
	if s.named {
		_ = os.Remove(s.file.Name())
	}
}

// readBody copies a request's parts into the spool. The digest is of their tables and
// records, and not of the body, whose boundary differs from one try to the next.
func (s *spool) readBody(w http.ResponseWriter, r *http.Request, spec *ccd.Spec, limits deploy.Push) (*flatfile.Request, []byte, *reply) {
	limit := int64(limits.MaxBytes)
	if r.ContentLength > limit {
		return nil, nil, bodyFault(&http.MaxBytesError{Limit: limit})
	}
	deadline := http.NewResponseController(w).SetReadDeadline
	_ = deadline(time.Now().Add(limits.Timeout)) // our server supports it
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind != "multipart/form-data" || params["boundary"] == "" {
		return nil, nil, refusal(http.StatusUnsupportedMediaType, "Send a part for each table, as curl -F TABLE=@FILE does", "the body is not multipart/form-data")
	}
	// The parser takes an end between two parts for the closing boundary, so it is shown no end.
	parts := multipart.NewReader(io.MultiReader(r.Body, strings.NewReader("\r\n"), noEnd{}), params["boundary"])
	request := &flatfile.Request{}
	whole := newDigest(spec)
	for offset := int64(0); ; {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, nil, bodyFault(err)
		}
		number := len(request.Parts) + 1
		table := flatfile.TableNamed(spec, part.FormName())
		switch {
		case number > mostParts:
			return nil, nil, refusal(http.StatusRequestEntityTooLarge, "Send fewer", "the request is over the limit of %d parts", mostParts)
		case table < 0:
			return nil, nil, refusal(http.StatusUnprocessableEntity, "Name each part as one of "+tableNames(spec), "part %d is named %.64q, which is no table of the site", number, part.FormName())
		}
		sum := sha256.New()
		size, err := io.Copy(io.MultiWriter(s.file, sum), part)
		if err != nil {
			return nil, nil, bodyFault(err)
		}
		_, _ = fmt.Fprintf(whole, "%q %x\n", spec.Captured()[table].Source.Name, sum.Sum(nil)) // a hash takes anything
		request.Parts = append(request.Parts, flatfile.Part{Name: fmt.Sprint("part ", number), Table: table, Records: io.NewSectionReader(s.file, offset, size)})
		offset += size
	}
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return nil, nil, bodyFault(err)
	}
	if len(request.Parts) == 0 {
		return nil, nil, refusal(http.StatusUnprocessableEntity, "Send a part for each table that has changed", "the request has no parts")
	}
	// From here on only MySQL's timeouts apply.
	_ = deadline(time.Time{})
	return request, whole.Sum(nil), nil
}

// newDigest has a key if a table has a mask, since the digest is stored.
func newDigest(spec *ccd.Spec) hash.Hash {
	for _, t := range spec.Tables {
		if key := t.Source.MaskKey; key != nil {
			return key.ForRows()
		}
	}
	return sha256.New()
}

type noEnd struct{}

func (noEnd) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// bodyFault does not quote the parser, which may quote the body.
func bodyFault(err error) *reply {
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal(http.StatusRequestEntityTooLarge, "Send less at a time, or raise max_bytes", "the body is over the limit of %d bytes", over.Limit)
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return refusal(http.StatusServiceUnavailable, sendAgain, "the body cannot be spooled: %v", err)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refusal(http.StatusRequestTimeout, sendAgain, "the body took longer than push's timeout")
	}
	return refusal(http.StatusBadRequest, "Send it again, whole", "the body is cut, or is not well-formed multipart")
}

func tableNames(spec *ccd.Spec) string {
	var names []string
	for _, t := range spec.Captured() {
		names = append(names, t.Name)
	}
	return strings.Join(names, ", ")
}
