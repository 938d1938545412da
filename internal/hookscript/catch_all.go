package hookscript

import "slices"

// isCaught reports whether the Python exit at token i stands in a try whose bare except takes
// SystemExit for an error, and neither raises nor refuses.
func (o *outliner) isCaught(i int) bool {
	ts := o.ts
	if o.lang != python || !o.handlesErrors || ts.is(i, "return") || ts.is(i, "os") {
		return false
	}
	return slices.ContainsFunc(o.blocks, func(body block) bool {
		if i < body.from || i >= body.to || !ts.is(body.from-2, "try") {
			return false
		}
		for at := body.to; ts.is(at, "except"); {
			next := slices.IndexFunc(o.blocks, func(b block) bool { return b.from > at })
			if next < 0 || ts.index(at, o.blocks[next].from, "SystemExit") >= 0 {
				return false
			}
			handler := o.blocks[next]
			if ts.is(at+1, ":") || ts.is(at+1, "BaseException") {
				return ts.is(handler.from, "pass") || ts.is(handler.to-4, "exit") && ts.is(handler.to-2, "0")
			}
			at = handler.to
		}
		return false
	})
}
