// To add a Go version, compare initTask with the type of that name in its runtime/proc.go.

//go:build gc && go1.26 && !go1.27

package metaschemas

import (
	"runtime"
	"unsafe"
)

// initTask is the runtime's list of one package's init functions.
type initTask struct {
	state     uint32 // 0 until the package is initialised
	count     uint32
	functions [2]uintptr // the variables' initialisers, and then func init
}

//go:linkname library github.com/santhosh-tekuri/jsonschema/v5..inittask
var library initTask

func init() {
	const expected = "github.com/santhosh-tekuri/jsonschema/v5.init.0"
	if library.state != 0 || int(library.count) != len(library.functions) {
		return
	}
	if last := &library.functions[1]; runtime.FuncForPC(*last).Name() == expected {
		// A func value is a pointer to the code's address.
		postponed = *(*func())(unsafe.Pointer(&last))
		library.count--
	}
}
