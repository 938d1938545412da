// Package bench holds the benchmarks behind docs/performance.md. They time the built programs as
// users start them:
//
//	go test -run '^$' -bench . -benchtime 1x ./internal/bench
package bench
