// Package prefault speeds up the shim's start, as a side effect of being imported.
//
// Most of that start is package jsonschema compiling its metaschemas, and a third of that is page
// faults, taken one at a time. This package imports so little that it is initialised first, and
// has another core map those pages in bulk. It changes no byte of memory, and does nothing on
// other systems than Linux.
package prefault
