package chaos

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/config"
)

// courier stands in for IBM CDC at a site of capture kind flatfile. The site captures
// into change tables, and the courier turns their rows into files or requests.
type courier struct {
	run  *run
	site *liveSite
	// folder is empty if it pushes.
	folder string
	sent   int
	// heeded is how far it has read each process's log.
	heeded map[*replica]int64
}

func sendsRecords(g *config.Group) bool { return g.Tables[0].Capture.Kind == "flatfile" }

// asCaptured gives a group with a change table for each of its flat files.
func asCaptured(g config.Group) config.Group {
	g.Tables = slices.Clone(g.Tables)
	for i, t := range g.Tables {
		g.Tables[i].Capture = config.Capture{Kind: "liveaudit", Library: "CCDLIB", Table: t.Name, Timestamp: "AUD_TS", EntryType: "AUD_ENTTYP", Sequence: "AUD_SEQ"}
	}
	return g
}

// newCourier has every other site push.
func (r *run) newCourier(s *liveSite) (*courier, error) {
	c := &courier{run: r, site: s, heeded: map[*replica]int64{}}
	if len(r.sites)%2 == 0 {
		return c, nil
	}
	c.folder = filepath.Join(r.dir, "spool"+s.ID)
	return c, os.Mkdir(c.folder, 0o700)
}

func (c *courier) key() string { return "the-key-of-the-site-" + c.site.ID }

// source is the site's in deploy.yaml.
func (c *courier) source() string {
	if c.folder == "" {
		return "push:key=" + c.key()
	}
	return "files:" + c.folder
}

// waiting counts the files that have yet to be archived.
func (c *courier) waiting() int {
	if c == nil || c.folder == "" {
		return 0
	}
	files, _ := filepath.Glob(filepath.Join(c.folder, "[^.]*.D*")) // the pattern is valid
	return len(files)
}

// mostFiles is how many may wait in the folder before the changes wait at the site instead.
const mostFiles = 20

// work delivers until ctx ends. What it has begun to deliver, it finishes.
func (c *courier) work(ctx context.Context) error {
	for pause(ctx, tick) {
		if err := c.heedLogs(); err != nil {
			return err
		}
		if c.waiting() > mostFiles {
			continue
		}
		if err := c.deliver(ctx); err != nil && ctx.Err() == nil {
			return fmt.Errorf("site %s: %w", c.site.ID, err)
		}
	}
	return nil
}

// parcel is one table's changes, up to a sequence number.
type parcel struct{ table, queue, last, records string }

func (c *courier) deliver(ctx context.Context) error {
	c.sent++
	var parcels []parcel
	for _, listings := range site.Listings(*c.site.group) {
		p, err := c.pack(ctx, listings[0])
		if err != nil {
			return err
		}
		if p.records != "" {
			parcels = append(parcels, p)
		}
	}
	send := c.write
	if c.folder == "" {
		send = c.push
	}
	if len(parcels) == 0 {
		return nil
	}
	if err := send(ctx, parcels); err != nil {
		return err
	}
	for _, p := range parcels {
		if _, err := c.site.operator.Exec(context.WithoutCancel(ctx), "DELETE FROM "+p.queue+" WHERE AUD_SEQ <= "+p.last); err != nil {
			return err
		}
	}
	return nil
}

var operations = map[string]string{"PT": "I", "PX": "I", "UB": "B", "UP": "A", "DL": "D"}

// pack gives a table's changes in Multiple Record form, as one transaction.
func (c *courier) pack(ctx context.Context, t config.Table) (parcel, error) {
	p := parcel{table: t.Name, queue: qualify("CCDLIB", t.Name)}
	var columns []string
	for _, column := range c.site.source.Table(t.Library, t.Name).Columns {
		columns = append(columns, `"`+column.Name+`"`)
	}
	rows, err := c.site.operator.Query(ctx, "SELECT AUD_SEQ, AUD_ENTTYP, "+strings.Join(columns, ", ")+" FROM "+p.queue+" ORDER BY AUD_SEQ")
	var records strings.Builder
	for _, row := range rows {
		p.last = row[0]
		fmt.Fprintf(&records, `"%s","%d","%s","CHAOS"`, c.sentAt().Format(time.DateTime), c.sent, operations[row[1]])
		for _, cell := range row[2:] {
			records.WriteString(",")
			if cell != site.Null {
				records.WriteString(`"` + strings.ReplaceAll(cell, `"`, `""`) + `"`)
			}
		}
		records.WriteString("\n")
	}
	p.records = records.String()
	return p, err
}

// sentAt is by CDC's own clock, which only goes on.
func (c *courier) sentAt() time.Time {
	return time.Date(2026, time.March, 1, 0, 0, c.sent, 0, time.UTC)
}

func (c *courier) write(_ context.Context, parcels []parcel) error {
	for _, p := range parcels {
		name := p.table + c.sentAt().Format(".D2006002.T150405") + "000"
		if err := c.harden(name, []byte(p.records)); err != nil {
			return err
		}
	}
	return nil
}

// harden puts a file into the folder whole.
func (c *courier) harden(name string, records []byte) error {
	draft := filepath.Join(c.folder, "."+name)
	if err := os.WriteFile(draft, records, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(c.folder, name))
}

// push repeats a request, to either process, until one has taken it.
func (c *courier) push(ctx context.Context, parcels []parcel) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, p := range parcels {
		_ = form.WriteField(p.table, p.records) // a buffer takes anything
	}
	_ = form.Close()
	for try := c.sent; ; try++ {
		status, reply := c.post(ctx, c.run.replicas[try%len(c.run.replicas)], form.FormDataContentType(), body.Bytes())
		switch status {
		case http.StatusOK:
			return nil
		case 0, http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		default:
			return fmt.Errorf("request %d got %d: %s", c.sent, status, reply)
		}
		if !pause(ctx, tick/2) {
			return ctx.Err()
		}
	}
}

// post gives the status 0 if there is no reply.
func (c *courier) post(ctx context.Context, to *replica, contentType string, body []byte) (status int, reply []byte) {
	address := to.pushAddress.Load()
	if address == nil {
		return 0, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("%s/v1/sites/%s/requests/%d", *address, c.site.ID, c.sent), bytes.NewReader(body))
	if err != nil {
		return http.StatusBadRequest, []byte(err.Error())
	}
	request.Header.Set("Authorization", "Bearer "+c.key())
	request.Header.Set("Content-Type", contentType)
	response, err := c.run.sender.Do(request)
	if err != nil {
		return 0, nil
	}
	defer func() { _ = response.Body.Close() }()
	reply, _ = io.ReadAll(response.Body) // the status says enough
	return response.StatusCode, reply
}
