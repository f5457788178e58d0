package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

const (
	lockSuffix = ".lock"
	partSuffix = ".part"
	partTag    = 12 // how many digits of the checksum a partial file's name has
)

func (i Info) checksum() string { return cmp.Or(i.SHA256, i.BlobID) }

func (i Info) newHash() hash.Hash {
	if i.SHA256 != "" {
		return sha256.New()
	}
	h := sha1.New()
	fmt.Fprintf(h, "blob %d\x00", i.Size)
	return h
}

// A part is a download under way, with the hash of what it holds. Its name has the
// checksum in it, so that the start of one version is never joined to the end of another.
type part struct {
	file *os.File
	want Info
	hash hash.Hash
	size int64
}

func openPart(ctx context.Context, dest string, want Info) (*part, error) {
	name := dest + "." + want.checksum()[:partTag] + partSuffix
	for _, other := range partsOf(dest) {
		if filepath.Base(other) != filepath.Base(name) {
			_ = os.Remove(other) // It only takes space.
		}
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	p := &part{file: file, want: want, hash: want.newHash()}
	if p.size, err = io.Copy(p.hash, interruptible{ctx, file}); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return p, nil
}

func (p *part) append(data []byte) error {
	n, err := p.file.WriteAt(data, p.size)
	p.hash.Write(data[:n])
	p.size += int64(n)
	return err
}

func (p *part) sum() string   { return hex.EncodeToString(p.hash.Sum(nil)) }
func (p *part) matches() bool { return p.sum() == p.want.checksum() }

func (p *part) reset() error {
	p.hash, p.size = p.want.newHash(), 0
	return p.file.Truncate(0)
}

// align prepares p for a response's body, which is the whole file if Range was ignored.
func (p *part) align(resp *http.Response) error {
	switch {
	case resp.StatusCode == http.StatusOK:
		return p.reset()
	case resp.StatusCode != http.StatusPartialContent:
		return unexpected(resp.StatusCode)
	case !strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", p.size)):
		return errRange
	}
	return nil
}

func (p *part) rename(dest string) error {
	if err := errors.Join(p.file.Sync(), p.file.Close()); err != nil {
		return err
	}
	return os.Rename(p.file.Name(), dest)
}

// close keeps the file, unless there is nothing in it to continue from.
func (p *part) close() {
	if p.file.Close() == nil && p.size == 0 {
		_ = os.Remove(p.file.Name())
	}
}

// holds reports whether the file has the wanted content, and its size.
func holds(ctx context.Context, name string, want Info) (int64, bool) {
	if stat, err := os.Stat(name); err != nil || !stat.Mode().IsRegular() || want.Size >= 0 && stat.Size() != want.Size {
		return 0, false
	}
	file, err := os.Open(name)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	h := want.newHash()
	size, err := io.Copy(h, interruptible{ctx, file})
	return size, err == nil && hex.EncodeToString(h.Sum(nil)) == want.checksum()
}

// Partial returns how many bytes an unfinished download to dest has on the disk.
func Partial(dest string) (size int64) {
	for _, name := range partsOf(dest) {
		if stat, err := os.Stat(name); err == nil {
			size += stat.Size()
		}
	}
	return size
}

// Remove deletes dest and whatever an unfinished download to it left.
func Remove(dest string) error {
	for _, name := range append(partsOf(dest), dest+lockSuffix, dest) {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func partsOf(dest string) (names []string) {
	entries, _ := os.ReadDir(filepath.Dir(dest))
	for _, entry := range entries {
		tag, starts := strings.CutPrefix(entry.Name(), filepath.Base(dest)+".")
		if tag, ends := strings.CutSuffix(tag, partSuffix); starts && ends && isHex(tag, partTag) {
			names = append(names, filepath.Join(filepath.Dir(dest), entry.Name()))
		}
	}
	return names
}

// interruptible lets a context end the hashing of many gigabytes.
type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.r.Read(p)
}
