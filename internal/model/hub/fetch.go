package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

var errRange = errors.New("the server cannot continue from there")

// A source is where a file comes from and what it must be. Its Size is -1 if unknown.
type source struct {
	url   *url.URL
	token string
	Info
}

func (c *Client) fetch(ctx context.Context, src source, dest string, progress func(done, total int64)) error {
	if progress == nil {
		progress = func(int64, int64) {}
	}
	if err := os.MkdirAll(filepath.Dir(dest), 0o750); err != nil {
		return err
	}
	lock, err := acquire(ctx, dest, func() {
		if done := Partial(dest); done > 0 {
			progress(done, src.Size)
		}
	})
	if err != nil {
		return err
	}
	defer lock.Close()

	size, ok := holds(ctx, dest, src.Info)
	if ok {
		progress(size, size)
	} else if err := c.complete(ctx, src, dest, progress); err != nil {
		return err
	}
	// Removing a lock lets two processes hold it. Now both would only find the file done.
	_ = lock.Close()
	_ = os.Remove(lock.Path())
	return nil
}

// acquire calls waiting now and then while another download to dest is under way.
func acquire(ctx context.Context, dest string, waiting func()) (*flock.Flock, error) {
	lock := flock.New(dest + lockSuffix)
	for {
		if held, err := lock.TryLock(); held || err != nil {
			return lock, err
		}
		waiting()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// complete fills the partial file, checks it and gives it its name.
func (c *Client) complete(ctx context.Context, src source, dest string, progress func(done, total int64)) error {
	p, err := openPart(ctx, dest, src.Info)
	if err != nil {
		return err
	}
	defer p.close()

	resumed := p.size > 0
	err = c.fill(ctx, src, p, progress)
	if resumed && errors.Is(err, ErrChecksum) { // What lay on the disk may have been the fault.
		err = c.fill(ctx, src, p, progress)
	}
	if err != nil {
		return err
	}
	progress(p.size, p.size)
	return p.rename(dest)
}

// fill leaves p whole and right, or as far as it got. Wrong content is discarded.
func (c *Client) fill(ctx context.Context, src source, p *part, progress func(done, total int64)) error {
	furthest := p.size
	err := c.retry(ctx, func() (bool, error) {
		if p.matches() {
			return false, nil
		}
		err := c.extend(ctx, src, p, progress)
		advanced := p.size > furthest
		furthest = max(furthest, p.size)
		return advanced, err
	})
	if err == nil && !p.matches() {
		err = fmt.Errorf("%w: got %s, expected %s", ErrChecksum, p.sum(), p.want.checksum())
	}
	if errors.Is(err, ErrChecksum) {
		return errors.Join(err, p.reset())
	}
	return err
}

// extend makes one request for what p lacks.
func (c *Client) extend(ctx context.Context, src source, p *part, progress func(done, total int64)) error {
	resp, err := c.send(ctx, request{method: http.MethodGet, url: src.url, token: src.token, from: p.size})
	if err == nil {
		defer resp.Body.Close()
		err = p.align(resp)
	}
	if errors.Is(err, errRange) {
		return errors.Join(passing{error: err}, p.reset())
	}
	if err != nil {
		return err
	}
	total := src.Size
	if total < 0 && resp.ContentLength >= 0 {
		total = p.size + resp.ContentLength
	}
	if err := CheckSpace(filepath.Dir(p.file.Name()), total-p.size); err != nil {
		return err
	}
	buf := make([]byte, 256<<10)
	for {
		progress(p.size, total)
		n, err := resp.Body.Read(buf)
		if total >= 0 && p.size+int64(n) > total {
			return fmt.Errorf("%w: the server sent more than the file's %d bytes", ErrChecksum, total)
		}
		if err := p.append(buf[:n]); err != nil {
			return err
		}
		switch {
		case errors.Is(err, io.EOF) && p.size < total:
			return passing{error: fmt.Errorf("the server sent %d of %d bytes", p.size, total)}
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}
