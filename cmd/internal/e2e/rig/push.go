package rig

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// PushSettings turns push on in a deploy.yaml, on a free port of loopback.
const PushSettings = "listen: off\npush:\n  listen: 127.0.0.1:0\n  certificate: push.crt\n  key: push.key\n"

// Receiver is a run that goes on, and takes pushes.
type Receiver struct {
	*Process
	URL    string
	Client *http.Client

	t *testing.T
}

// Stop ends the run and waits for it. It may be called again.
func (r *Receiver) Stop() {
	r.Client.CloseIdleConnections()
	r.Process.Stop()
}

// WriteCertificate puts the files of PushSettings into a folder, and gives what trusts them.
func WriteCertificate(t *testing.T, dir string) *x509.CertPool {
	t.Helper()
	roots, err := server.WriteCertificate(dir)
	Must(t, err)
	return roots
}

var listening = regexp.MustCompile(`(?s)(https://127\.0\.0\.1:\d+).*running`)

// Receive starts a run, whose deploy.yaml has the PushSettings.
func (r *Rig) Receive() *Receiver {
	r.T.Helper()
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: WriteCertificate(r.T, r.Dir)}}
	receiver := &Receiver{Process: r.Start(context.Background(), "run"), Client: &http.Client{Transport: transport}, t: r.T}
	r.T.Cleanup(receiver.Stop)
	match, err := receiver.Prints(r.T.Context(), listening)
	r.Must(err)
	receiver.URL = match[1]
	return receiver
}

// Part is records of one table.
type Part struct{ Table, Records string }

// Reply is the answer to a request.
type Reply struct {
	Status                int `json:"-"`
	Result, Error, Remedy string
	Changes, Rejects      int
}

// Form gives the body of a request and its content type. Its boundary is new each time.
func Form(parts ...Part) (body []byte, contentType string) {
	var b bytes.Buffer
	form := multipart.NewWriter(&b)
	for _, p := range parts {
		_ = form.WriteField(p.Table, p.Records) // a buffer takes anything
	}
	_ = form.Close()
	return b.Bytes(), form.FormDataContentType()
}

// Push sends one request.
func (r *Receiver) Push(site, key, id string, parts ...Part) Reply {
	body, contentType := Form(parts...)
	return r.Post(site, key, id, contentType, bytes.NewReader(body))
}

// Post is Push for any body. It may be called from any goroutine.
func (r *Receiver) Post(site, key, id, contentType string, body io.Reader) (reply Reply) {
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.URL+"/v1/sites/"+site+"/requests/"+id, body)
	if err != nil {
		return Reply{Error: err.Error()}
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", contentType)
	response, err := r.Client.Do(request)
	if err != nil {
		return Reply{Error: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		reply.Error = err.Error()
	}
	reply.Status = response.StatusCode
	return reply
}
