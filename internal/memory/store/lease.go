package store

import "context"

// Lease runs work unless someone else, in any process, has the lease of that name, and
// reports whether it ran. On SQLite all names share one lease.
//
// A lease ends with its holder's process. On Postgres it also ends when that has been
// frozen or out of reach for five seconds, and work's context is then cancelled.
func (s *Store) Lease(ctx context.Context, name string, work func(context.Context) error) (ran bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	release, err := s.dialect.lease(ctx, name, cancel)
	if release == nil {
		return false, err
	}
	defer release()
	return true, work(ctx)
}
