package server

// Pause holds a plugin's calls back, as an upgrade does.
func (s *Server) Pause(name string) (resume func()) {
	t := s.installed[name]
	t.pauseCalls()
	return t.resumeCalls
}
