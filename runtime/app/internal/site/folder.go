package site

import (
	"context"
	"errors"
	"fmt"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/feed/flatfile"
)

// folderSource is a site whose files arrive in a folder.
type folderSource struct{ records }

func (f *folderSource) Specs() []*ccd.Spec       { return f.site.Group.Jobs }
func (f *folderSource) RecordCheck() RecordCheck { return f.check }
func (f *folderSource) PushKey() (string, error) { return "", nil }

// Address is the folder.
func (f *folderSource) Address() (string, error) {
	folder, err := f.setting(filesScheme)
	if err != nil {
		return "", err
	}
	if folder == "" {
		return "", errors.New("files: needs a folder, such as files:spool/s003")
	}
	return f.config.Resolve(folder), nil
}

func (f *folderSource) Open(ctx context.Context, access Access, watch Watch) (ccd.Session, error) {
	return f.open(ctx, f, access, watch)
}

func (f *folderSource) Records(ctx context.Context) (ccd.Session, error) {
	folder, err := f.folder(ctx)
	if err != nil {
		return nil, err
	}
	return folder, nil
}

func (f *folderSource) folder(ctx context.Context) (*flatfile.Folder, error) {
	path, _, err := f.lookUp(ctx, f.Address)
	if err != nil {
		return nil, err
	}
	return flatfile.OpenFolder(path)
}

// check reads each table's next file through, and looks for files that no table reads.
func (f *folderSource) check(ctx context.Context, jobs []*ccd.Job) []*ccd.Problem {
	var found problems
	folder, err := f.folder(ctx)
	if err != nil {
		found.add("", err)
		return found
	}
	for _, j := range jobs {
		err := f.readNextFile(ctx, folder, j)
		// Without MySQL there is no receipt to hold the archive to.
		if f.target.SetUp || !ccd.Is(err, ccd.Retry) {
			found.add(j.Spec.Name, err)
		}
	}
	strangers, err := folder.Strangers(f.site.Group.Jobs)
	found.add("", err)
	if len(strangers) > 0 {
		found.add("", &ccd.Problem{
			Class:  ccd.Notice,
			What:   fmt.Sprintf("no table reads %s, such as %s", progress.HowMany(len(strangers), "file"), strangers[0]),
			Remedy: "Add the table to ccdgen.yaml, give its flatfile settings the name that CDC uses, or name the file as TABLE.Dyyyyddd.ThhmmssSSS",
		})
	}
	return found
}

func (f *folderSource) readNextFile(ctx context.Context, folder *flatfile.Folder, j *ccd.Job) error {
	p, err := f.target.Progress(ctx, j)
	if err != nil {
		return err
	}
	_, err = j.Spec.Capture.Open(j.Spec.Captured(), nil).Extract(ctx, folder, p.Receipt, ccd.Limit{Rows: 1})
	return err
}
