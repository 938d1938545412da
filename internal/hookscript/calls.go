package hookscript

import (
	"slices"
	"strconv"
	"strings"
)

// The names below are as outliner.dotted gives them.
var (
	exitCalls   = set("exit _exit quit systemexit exitcode setshouldexit $host.setshouldexit")
	stdoutCalls = set(`print printf puts say console.log console.info stdout.write stdout.buffer.write stdout.puts
		stdout.print $stdout.puts $stdout.write $stdout.print write-output write-host echo out.writeline out.write
		writeline click.echo json.dump writesync`)
	stderrCalls = set(`warn console.error console.warn stderr.write stderr.buffer.write stderr.puts stderr.print
		$stderr.puts $stderr.write $stderr.print write-error error.writeline error.write logging.error logging.warning
		logger.error logger.warning logger.warn log.error`)
	spawnCalls = set(`subprocess.run subprocess.call subprocess.popen subprocess.check_call subprocess.check_output
		system popen spawn spawnsync execsync execfile execfilesync fork child_process.spawn child_process.spawnsync
		cp.spawn cp.spawnsync open3.capture3 open3.capture2 start-process`)
	// loaderCalls run code that is chosen at run time.
	loaderCalls = set(`execv execvp execve execvpe execl execlp eval __import__ importlib.import_module
		importlib.util.spec_from_file_location runpy.run_path runpy.run_module invoke-expression import-module`)
	networkCalls  = set("fetch urlopen urllib.request.urlopen requests.post httpx.post http.request https.request invoke-restmethod socket.socket net.connect")
	stdinCalls    = set("stdin $stdin argf fileinput.input in.readtoend in.readline $input openstandardinput")
	encoders      = set("dumps dump stringify to_json generate pretty_generate encode_json ConvertTo-Json")
	stderrWords   = set("stderr STDERR $stderr")
	captureWords  = set("capture_output stdout stdio")
	outputWords   = set("stdout out output")
	relayWords    = set("input stdin stdin_data")
	guardingWords = set("if unless else && || and or ?")
)

func (o *outliner) isExit(i int, name string, end int) bool {
	if !exitCalls[name] && !strings.HasSuffix(name, ".exit") || o.ts.among(i-1, declarers) || o.ts.is(i-1, "except") {
		return false
	}
	if name == "exitcode" {
		return o.ts.is(i, "process") && o.ts.is(end, "=")
	}
	return o.ts.is(end, "(") || o.lang != python && o.lang != javascript
}

// visit adds what the token at i starts.
func (o *outliner) visit(i int) {
	ts := o.ts
	if ts[i].kind == quoted && isStdinPath(ts[i].text) && o.devStdin == 0 {
		o.devStdin = ts[i].line
	}
	if ts.is(i, "=") {
		o.assigned(i)
	}
	if o.lang == powershell && o.starts[i] == i {
		o.powershellStatement(i)
	}
	name, end := o.dotted(i)
	if name == "" {
		return
	}
	o.visitInput(i, name, end)
	o.visitImport(i)
	called := ts.is(end, "(") || o.lang != python && o.lang != javascript
	switch {
	case o.isExit(i, name, end):
		o.exit(i, end)
	case name == "return" && o.exitCodes[i]:
		o.exit(i, end)
	case name == "return":
		o.addStep(i, step{kind: returns})
	case name == "raise" && !ts.is(end, "SystemExit") || name == "throw":
		o.addStep(i, step{kind: raises})
	case (name == "die" || name == "abort") && o.lang.dies != 0:
		o.addStep(i, step{kind: prints, stream: Stderr, mention: mention{text: hole}}, step{kind: exits, code: o.lang.dies})
	case !called:
	case stdoutCalls[name] || stderrCalls[name]:
		o.print(i, name, end)
	case loaderCalls[name] || name == "exec" && !ts.among(i-1, dots) && o.lang != javascript:
		o.handOvers = append(o.handOvers, o.mention(i, "code that is chosen at run time can't be inspected"))
	case spawnCalls[name] && !o.spawnsWellKnown(end):
		m := o.mention(i, "another program may answer for it")
		if o.spawns = append(o.spawns, m); o.relays(end) {
			o.handOvers = append(o.handOvers, m)
		}
	case networkCalls[name]:
		o.requests = append(o.requests, o.mention(i, "a server may answer for it"))
	}
}

// addStep adds steps, on a branch of their own if a condition in the same statement governs them.
func (o *outliner) addStep(i int, steps ...step) {
	ts := o.ts
	from := max(o.starts[i], i-100)
	guarded := o.lang != python && ts.find(from, i, guardingWords) >= 0
	if end := o.argumentsEnd(i + 1); o.lang.dies != 0 && (ts.is(end, "if") || ts.is(end, "unless")) {
		guarded = true
	}
	if guarded {
		kind := plainBlock
		if ts.is(i-1, "or") || ts.is(i-1, "||") {
			kind = handlerBlock
		}
		steps = slices.Concat([]step{{kind: enters, block: kind}}, steps, []step{{kind: leaves}})
	}
	for _, s := range steps {
		s.line = ts[i].line
		o.fails = o.fails || s.kind == exits && s.code != 0
		o.steps = append(o.steps, s)
	}
}

func (o *outliner) exit(i, from int) {
	ts := o.ts
	if ts.is(from, "=") {
		from++
	}
	to := o.argumentsEnd(from)
	if ts.is(i, "return") && to > from {
		to = ts.end(from)
	}
	if o.markReturns(from, to, 0) {
		return // the function's own returns stand for it
	}
	if ts.is(from, "(") && ts.skip(from) == to {
		from, to = from+1, to-1
	}
	if ts.kind(from, quoted) && from < to {
		o.addStep(i, step{kind: prints, stream: Stderr, mention: mention{text: ts[from].text}}, step{kind: exits, code: 1})
		return
	}
	codes := o.codes(from, to)
	if len(codes) == 1 {
		o.addStep(i, step{kind: exits, code: codes[0], caught: o.isCaught(i)})
		return
	}
	for _, code := range codes {
		o.addStep(i, step{kind: enters}, step{kind: exits, code: code}, step{kind: leaves})
	}
}

// codes gives the numbers that the expression in [from, to) may have.
func (o *outliner) codes(from, to int) (codes []int) {
	ts := o.ts
	if from >= to || constants[ts[from].text] == "null" {
		return []int{0}
	}
	// Of `2 if bad else 0` and `bad ? 2 : 0`, the condition is left out.
	for at := from; at < to; at = ts.skip(at) {
		switch {
		case ts.is(at, "?"):
			return o.codes(at+1, to)
		case ts.is(at, ":") || ts.is(at, "||") || ts.is(at, "??"):
			return union(o.codes(from, at), o.codes(at+1, to))
		case ts.is(at, "if"):
			return union(o.codes(from, at), o.codes(max(ts.index(at, to, "else"), at)+1, to))
		}
	}
	last := ts[to-1].text
	if n, err := strconv.Atoi(last); err == nil && to == from+1 {
		return []int{n}
	}
	if codes = o.numbers[last]; len(codes) == 0 || o.changed[last] || to > from+1 && last != strings.ToUpper(last) {
		codes = union(codes, []int{UnknownCode})
	}
	return codes
}

// assigned keeps track of the variables that hold an object or its JSON.
func (o *outliner) assigned(i int) {
	ts := o.ts
	if i == 0 {
		return
	}
	name := ts[ts.target(i)].text
	delete(o.objects, name)
	if first := o.starts[i]; ts.is(first+1, "[") || ts.among(first+1, dots) {
		delete(o.objects, ts[first].text) // a member is added
		return
	}
	for at, end := i+1, min(i+8, ts.end(i+1)); at < end; at++ {
		if ts.isObject(at) && (at <= i+2 || ts.find(i, at, encoders) >= 0) {
			o.objects[name] = at
			return
		}
	}
}

func (o *outliner) print(i int, name string, from int) {
	ts := o.ts
	to := o.argumentsEnd(from)
	s := step{kind: prints, stream: Stdout}
	switch {
	case stderrCalls[name] || ts.find(from, to, stderrWords) >= 0 || name == "writesync" && ts.is(from+1, "2"):
		s.stream = Stderr
	case ts.index(from, to, "stdout") >= 0 || name == "writesync" && ts.is(from+1, "1"):
	case name == "json.dump" || name == "writesync" || o.lang == python && ts.index(from, to, "file") >= 0 && ts.is(to-3, "="):
		return
	}
	const helperTokens = 60
	if f := o.owners[i]; s.stream == Stderr && f.kind == functionBlock && f.to-f.from < helperTokens {
		o.helperComplains = true
	}
	if ts.is(from, "(") {
		from++
	}
	if ts.among(from, stderrWords) || ts.is(from, "STDOUT") {
		from++
	}
	o.printExpression(i, s, from, to)
}

func (o *outliner) printExpression(i int, s step, from, to int) {
	ts := o.ts
	encoded := ts.find(i, to, encoders) >= 0
	for at := from; at < min(to, from+8); at++ {
		open, held := o.objects[ts[at].text]
		if held = held && ts[at].kind == word && !ts.is(at+1, "[") && (encoded || !ts.among(at+1, dots)); !held {
			open = at
		}
		if !ts.isObject(open) {
			continue
		}
		encoded = encoded || held && ts.find(o.starts[open], ts.end(o.starts[open]), encoders) >= 0
		for at := open; at <= ts[open].mate; at++ {
			o.traced[at] = true
		}
		forms := o.withVerdicts(ts.object(open, nil, 0))
		for _, text := range forms {
			if s.text = text; !encoded { // the language's own notation
				s.text, s.exact = strings.NewReplacer(`"`, "'", hole, "'"+Placeholder+"'").Replace(text), true
			}
			if len(forms) > 1 {
				o.addStep(i, step{kind: enters}, s, step{kind: leaves})
			} else {
				o.addStep(i, s)
			}
		}
		return
	}
	end := min(ts.end(from), to)
	for at := from; at < end; at = ts.skip(at) {
		switch {
		case ts[at].kind == quoted:
			s.text += ts[at].text
			o.traced[at] = true
		case ts.is(at, "%") || ts.is(at, "format"):
			at = end - 1
		case ts[at].kind == word && !strings.HasSuffix(s.text, hole):
			s.text += hole
		}
	}
	if s.stream == Stdout && s.text == hole {
		o.printsComputed, o.printsEncoded = true, o.printsEncoded || encoded
		o.printsOutput = o.printsOutput || ts.find(from, to, outputWords) >= 0
	}
	s.exact = end == from+1 && !strings.Contains(s.text, hole)
	o.addStep(i, s)
}

// powershellStatement handles what PowerShell does without a command's name.
func (o *outliner) powershellStatement(i int) {
	ts := o.ts
	end := ts.end(i)
	switch {
	case (ts.is(i, "&") || ts.is(i, ".")) && !ts.is(i+1, "{"):
		o.handOvers = append(o.handOvers, o.mention(i, "another script is called, which can't be inspected"))
	case ts.is(i+1, "=") || ts.is(i+1, "+=") || ts.is(i-2, "@"):
	case ts[i].kind == quoted && end == i+1,
		(ts.is(i, "@") || strings.HasPrefix(ts[i].text, "$")) && ts.find(i, end, encoders) >= 0:
		o.printExpression(i, step{kind: prints, stream: Stdout}, i, end)
	}
}

func (o *outliner) spawnsWellKnown(i int) bool {
	return slices.ContainsFunc(o.ts[i:min(i+3, len(o.ts))], func(t token) bool {
		program, _, _ := strings.Cut(t.text, " ")
		return t.kind == quoted && languageRunBy(program) == nil && isWellKnown(program)
	})
}

// relays reports whether the program that is started with the arguments at i gets the payload.
func (o *outliner) relays(i int) bool {
	ts := o.ts
	to := o.argumentsEnd(i)
	inherits := slices.ContainsFunc(ts[i:min(to, len(ts))], func(t token) bool { return t.text == "inherit" })
	relayed := ts.find(i, to, relayWords)
	return inherits || relayed >= 0 && ts.index(relayed, relayed+6, "DEVNULL") < 0 ||
		!o.namesStdin && ts.find(i, to, captureWords) < 0
}

// settleRelays counts a program or server as deciding if the script prints what it may have got there.
func (o *outliner) settleRelays() {
	for _, m := range o.spawns {
		if o.printsEncoded || o.printsOutput {
			o.handOvers = append(o.handOvers, m)
		}
	}
	if o.printsEncoded || o.printsComputed {
		o.handOvers = append(o.handOvers, o.requests...)
	}
}

func (o *outliner) visitInput(i int, name string, end int) {
	ts := o.ts
	line := ts[i].line
	head, _, _ := strings.Cut(name, ".")
	readsZero := (head == "readfilesync" || head == "open" || head == "read" || head == "readsync") && ts.is(end+1, "0")
	switch {
	case stdinCalls[head] || stdinCalls[name] || readsZero || name == "input" && o.lang == python && ts.is(end, "(") || name == "gets":
		if o.readsStdin == 0 && !ts.is(end, "=") && !strings.HasSuffix(name, "tty") {
			o.readsStdin = line
		}
	case head == "argv" || head == "$argv" || head == "$args":
		if n, err := strconv.Atoi(ts[min(end+1, len(ts)-1)].text); err == nil && ts.is(end, "[") {
			o.arguments = append(o.arguments, o.mention(i, strconv.Itoa(n+o.lang.firstArgument())))
		}
	case head == "env" || head == "environ" || head == "getenv" || head == "$env":
		at := end + 1
		if head == "env" && strings.Contains(name, ".") && !ts.is(end, "(") {
			at = end - 1
		}
		if at < len(ts) && ts[at].kind != symbol && ts[at].text == strings.ToUpper(ts[at].text) {
			o.environ = append(o.environ, o.mention(i, ts[at].text))
		}
	}
}

// firstArgument is what turns an index into the language's argv into an argument's number.
func (l *language) firstArgument() int {
	switch l {
	case python:
		return 0
	case javascript:
		return -1
	}
	return 1
}
