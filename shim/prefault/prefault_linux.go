package prefault

import (
	"os"
	"reflect"
	"runtime"

	"golang.org/x/sys/unix"
)

const (
	// heapNeeded is about what a call with a small payload allocates.
	heapNeeded = 1280 << 10
	// largeObject is a size that the allocator takes from the unused end of the heap.
	largeObject = 40 << 10
)

// heapEnd is also a landmark: a variable lies after the program's code and constants.
var heapEnd []byte

func init() {
	heapEnd = make([]byte, largeObject)
	address := func(of any) uintptr { return reflect.ValueOf(of).Pointer() }
	heap, code := address(heapEnd)+largeObject, address(runtime.Gosched)
	go func() {
		populate(heap, heap+heapNeeded, unix.MADV_POPULATE_WRITE)
		populate(code, address(&heapEnd), unix.MADV_POPULATE_READ)
	}()
}

// populate ignores failure, as on kernels before 5.14: the pages are then mapped on first use.
func populate(from, to uintptr, advice uintptr) {
	from &^= uintptr(os.Getpagesize() - 1)
	_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, from, to-from, advice)
}
