//go:build !linux

package testbed

// rerunIsolated reports false: only Linux has network namespaces.
func rerunIsolated() (code int, ok bool) { return 0, false }
