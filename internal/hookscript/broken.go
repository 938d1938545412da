package hookscript

import "slices"

// breaks notes that the program or script called key can't start, and ends with code.
func (s scope) breaks(key string, code int) {
	if !slices.Contains(s.present, key) && (code == 0 || !slices.Contains(s.existing, key)) {
		e := s.newExit(code, broken)
		e.causes = []string{key}
		s.broken = append(s.broken, e)
	}
}

// withBreaks adds to a command's result what was found broken in starting it.
func (s scope) withBreaks(r result) result {
	for _, e := range s.broken {
		if e.Code != 0 {
			r.failures = union(r.failures, []*exit{e})
			r.ifFalse.unable = union(r.ifFalse.unable, e.causes)
		}
	}
	s.broken = nil
	return r
}

// failureCode is the exit code of starting a script that is in the given state.
func (s scope) failureCode(c call, state State) int {
	switch {
	case state == Empty:
		return 0
	case state == Absent && s.dir.known() && s.file(s.dir.text).state == Absent && s.isDash(s.shell):
		return 2 // of the cd before it
	case state == BOMShebang:
		return UnknownCode
	case state == SyntaxError && c.lang == shellLanguage:
		return 2
	case state == SyntaxError || state == NoModule || state == NoLibrary:
		return 1
	case c.direct && (state == NotExecutable || state == Folder || state == NotReadable):
		return 126
	case c.direct:
		return 127
	case c.lang == perl || c.lang == python && state != Folder || c.lang == shellLanguage && s.isDash(c.shell):
		return 2
	case c.lang == shellLanguage && !c.sourced:
		return 127
	}
	return 1
}

// failsWith is the code that the agent gets when the program or script called key can't start.
func (a *analysis) failsWith(key string) int {
	for _, e := range a.exits {
		switch {
		case !slices.Contains(e.causes, key):
		case e.arrives:
			return e.Code
		case e.examined:
			return UnknownCode
		case e.kind == deliberate && e.Code == 0:
			return 0
		}
	}
	return 0
}
