package shim

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker in a release build.
var release string

// Version tells this build of failshut from others.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return cmp.Or(release, "(unknown)")
	}
	return cmp.Or(release, info.Main.Version, "(devel)") + " (" + info.GoVersion + ")"
}
