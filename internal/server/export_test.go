package server

import "time"

func (s *Server) SetFlushTime(d time.Duration) { s.flushTime = d }
