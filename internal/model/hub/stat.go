package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Info is what the hub says of a file.
type Info struct {
	Size   int64
	Commit string // what the revision stood for; empty where a mirror does not say

	// The hub knows large files by SHA256, and others by their git blob id. Both are in hex.
	SHA256, BlobID string
}

// Stat asks for a file's size and checksum, without downloading it.
func (c *Client) Stat(ctx context.Context, f File) (Info, error) {
	info, err := c.stat(ctx, f)
	if err != nil {
		return Info{}, fmt.Errorf("%s: %w", f, err)
	}
	return info, nil
}

func (c *Client) stat(ctx context.Context, f File) (info Info, err error) {
	if c.Offline {
		return Info{}, ErrOffline
	}
	u, err := c.resolve(f)
	if err != nil {
		return Info{}, err
	}
	err = c.retry(ctx, func() (bool, error) {
		// A redirect to the storage network carries the answer. Others, as for a renamed
		// repository, are followed.
		resp, err := c.send(ctx, request{method: http.MethodHead, url: u, token: c.Token, stopAt: "X-Linked-Size"})
		if err != nil {
			return false, unlessUnreachable(u, err)
		}
		defer resp.Body.Close()
		info, err = infoOf(resp)
		return false, err
	})
	if err != nil {
		return Info{}, err
	}
	if pinned := strings.ToLower(f.SHA256); pinned != "" {
		if info.SHA256 != "" && info.SHA256 != pinned {
			return Info{}, fmt.Errorf("%w: the hub has SHA-256 %s, not the expected %s", ErrChecksum, info.SHA256, pinned)
		}
		info.SHA256 = pinned
	}
	return info, nil
}

func infoOf(resp *http.Response) (Info, error) {
	info := Info{Size: -1}
	if commit := firstHeader(resp, "X-Repo-Commit"); isHex(commit, 40) {
		info.Commit = commit
	}
	if size, err := strconv.ParseInt(resp.Header.Get("X-Linked-Size"), 10, 64); err == nil {
		info.Size = size
	} else if resp.StatusCode == http.StatusOK {
		info.Size = resp.ContentLength
	}
	if info.Size < 0 {
		return Info{}, errors.New("the server does not give the file's size: is HF_ENDPOINT a model hub?")
	}
	tag := cmp.Or(firstHeader(resp, "X-Linked-Etag"), resp.Header.Get("Etag"))
	switch tag = strings.ToLower(strings.Trim(strings.TrimPrefix(tag, "W/"), `"`)); {
	case isHex(tag, 64):
		info.SHA256 = tag
	case isHex(tag, 40):
		info.BlobID = tag
	}
	return info, nil
}

// firstHeader looks through the redirects that led to resp too, and prefers the earliest.
func firstHeader(resp *http.Response, name string) (value string) {
	for ; resp != nil; resp = resp.Request.Response {
		value = cmp.Or(resp.Header.Get(name), value)
	}
	return value
}
