// Package metaschemas puts off work that package jsonschema does at start-up, as a side effect of
// being imported.
//
// That package compiles the metaschemas of five drafts in an init function, which takes half of
// the time that the shim adds to a call. Only a user's --schema file needs them; the built-in
// schemas are compiled without. The library has no switch for this, so this package, which imports
// so little that it is initialised first, takes that function off the runtime's list.
//
// It does so only on Go versions whose list has been checked, and only if the list is as expected.
// Otherwise the shim works the same, and starts about 2 ms later.
package metaschemas

// postponed is the library's init function, until it has run.
var postponed func()

// Load compiles the metaschemas, if that was put off. Call it before any other goroutine starts.
func Load() {
	if load := postponed; load != nil {
		postponed = nil
		load()
	}
}
