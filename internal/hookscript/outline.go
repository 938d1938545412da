package hookscript

import (
	"slices"
	"strconv"
	"strings"
)

// outline is what matters in a script that is not shell. It doesn't depend on who runs it.
type outline struct {
	steps []step
	words map[string]int // how often each name stands in it

	fields, tools, environ []mention
	wholeFields            []string
	arguments, imports     []mention
	required               []string // the imports that stand in no block
	callsRequire           bool     // one of those is by require
	handOvers              []mention
	loose                  []mention // decisions that are not seen to be printed, as JSON or a piece of it
	unexplained            mention   // a word of refusal that may end up in its answer
	readsStdin, devStdin   int       // the first line that reads it
	raw                    bool
	borrowsMain            bool // it names the main function of another module
	handlesErrors          bool
	fails                  bool // it has an exit other than 0
	helperComplains        bool // a short function writes to stderr
}

type mention struct {
	text   string
	line   int
	within string // the outermost function that it stands in
}

func (o *outliner) mention(i int, text string) mention {
	return mention{text, o.ts[i].line, o.owners[i].name}
}

type step struct {
	kind stepKind
	mention
	stream Stream
	exact  bool
	caught bool // an exit that a handler takes for an error
	code   int
	block  blockKind
}

type stepKind uint8

const (
	enters stepKind = iota
	leaves
	prints
	exits
	returns
	raises
)

type blockKind uint8

const (
	plainBlock blockKind = iota
	functionBlock
	handlerBlock
)

// mainBlock names the part of a Python file that an import skips.
const mainBlock = "__main__"

// block is a stretch of tokens, from its header to its last statement.
type block struct {
	kind     blockKind
	name     string // of a function
	from, to int
	indent   int
}

// outliner builds an outline.
type outliner struct {
	*outline
	lang      *language
	ts        tokens
	starts    []int // for each token, the first of its statement
	blocks    []block
	owners    []*block // for each token, the outermost function around it
	functions map[string]*block

	// spawns and requests are where it gets text from elsewhere, which matters if it prints any.
	spawns, requests                            []mention
	printsComputed, printsEncoded, printsOutput bool
	namesStdin                                  bool

	numbers   map[string][]int // what each variable may be set to
	objects   map[string]int   // where the object that a variable holds opens
	changed   map[string]bool
	traced    map[int]bool // tokens of objects and strings that are seen to be printed
	verdicts  []string     // decision words that stand in it as strings
	exitCodes map[int]bool // returns whose value becomes the exit code
}

func readOutline(lang *language, text string) *outline {
	o := &outliner{
		outline: &outline{words: map[string]int{}}, lang: lang, ts: tokenize(lang, text), numbers: map[string][]int{},
		objects: map[string]int{}, changed: map[string]bool{}, traced: map[int]bool{}, exitCodes: map[int]bool{},
	}
	o.namesStdin = o.ts.find(0, len(o.ts), stdinWords) >= 0
	o.findBlocks()
	o.findFunctions()
	o.findValues()
	var open []block
	next := 0
	for i := range o.ts {
		for len(open) > 0 && open[len(open)-1].to <= i {
			open = open[:len(open)-1]
			// Most blocks hold nothing that matters.
			if last := len(o.steps) - 1; o.steps[last].kind == enters && o.steps[last].block != handlerBlock {
				o.steps = o.steps[:last]
			} else {
				o.steps = append(o.steps, step{kind: leaves})
			}
		}
		for ; next < len(o.blocks) && o.blocks[next].from <= i; next++ {
			b := o.blocks[next]
			o.steps, open = append(o.steps, step{kind: enters, block: b.kind, mention: mention{text: b.name}}), append(open, b)
		}
		imported := len(o.imports)
		o.visit(i)
		if len(open) == 0 && o.importsAlways(i) {
			for _, module := range o.imports[imported:] {
				o.required, o.callsRequire = append(o.required, module.text), o.callsRequire || o.ts.is(i, "require")
			}
		}
	}
	o.settleRelays()
	o.findLoose()
	o.readFields(o.ts)
	return o.outline
}

var (
	functionWords = set("def function sub =>")
	handlerWords  = set("except catch rescue trap")
	headerWords   = set("if elif else except try for while with def")
)

func (o *outliner) findBlocks() {
	ts := o.ts
	o.starts = make([]int, len(ts))
	var brackets, indented []int // open brackets, and open blocks of an indented language
	start, previous := 0, 0
	for i, t := range ts {
		if ts.among(i, closers) && len(brackets) > 0 {
			start, brackets = o.starts[brackets[len(brackets)-1]], brackets[:len(brackets)-1]
		}
		inStatements := len(brackets) == 0 || !o.lang.indented && ts.is(brackets[len(brackets)-1], "{")
		if inStatements && (t.indent >= 0 && !ts.is(i, "{") && !ts.among(i, operators) || ts.is(i-1, ";") || ts.is(i-1, "{") || ts.is(i-1, "}") && ts.kind(i, word)) {
			// `if (x)` on a line of its own, with no brace, still governs the next.
			if o.lang.indented || !ts.is(i-1, ")") || !ts.is(ts[i-1].mate-1, "if") {
				previous, start = start, i
			}
		}
		if o.lang.indented && len(brackets) == 0 {
			indented = o.indent(indented, i, previous, start)
		}
		o.starts[i] = start
		if t.mate > i {
			brackets = append(brackets, i)
			if !o.lang.indented && ts.is(i, "{") && !ts.isObject(i) {
				o.openBlock(start, i, t.mate, 0)
			}
		}
	}
}

// indent opens and closes the blocks of an indented language at token i.
func (o *outliner) indent(open []int, i, previous, start int) []int {
	ts := o.ts
	level := func() int {
		if len(open) == 0 {
			return ts[0].indent
		}
		return o.blocks[open[len(open)-1]].indent
	}
	if ts[i].indent < 0 {
		if o.lang != python || !ts.is(i-1, ":") || !ts.among(start, headerWords) {
			return open
		}
		const deeper = 1 << 20 // a body on its header's line ends with that line
		o.openBlock(start, i, len(ts), deeper)
		return append(open, len(o.blocks)-1)
	}
	for len(open) > 0 && ts[i].indent < level() {
		o.blocks[open[len(open)-1]].to, open = i, open[:len(open)-1]
	}
	if ts[i].indent > level() {
		o.openBlock(previous, i, len(ts), ts[i].indent)
		return append(open, len(o.blocks)-1)
	}
	return open
}

func (o *outliner) openBlock(header, from, to, indent int) {
	ts := o.ts
	header = max(header, from-200)
	b := block{from: from, to: to, indent: indent}
	if at := ts.find(header, from, functionWords); at >= 0 {
		b.kind = functionBlock
		if ts.kind(at+1, word) && !ts.is(at, "=>") {
			b.name = ts[at+1].text
		} else if ts.among(header, declarers) {
			b.name = ts[header+1].text
		}
	}
	if ts.is(header, "if") && ts.is(header+1, "__name__") {
		b.name = mainBlock
	}
	if ts.find(header, from, handlerWords) >= 0 {
		b.kind, o.handlesErrors = handlerBlock, true
	}
	o.blocks = append(o.blocks, b)
}

func (o *outliner) findFunctions() {
	topLevel := &block{}
	o.owners, o.functions = slices.Repeat([]*block{topLevel}, len(o.ts)), map[string]*block{}
	for i, b := range o.blocks {
		if b.kind != functionBlock {
			continue
		}
		o.functions[b.name] = &o.blocks[i]
		for at := b.from; at < b.to && o.owners[at] == topLevel; at++ {
			o.owners[at] = &o.blocks[i]
		}
	}
}

var (
	verdictWords = set("allow approve deny block ask")
	refusalWords = set("deny block ask")
)

// findValues gathers the numbers, objects and decision words that stand anywhere in the script.
func (o *outliner) findValues() {
	ts := o.ts
	for i, t := range ts {
		if t.kind == word {
			o.words[t.text]++
			o.borrowsMain = o.borrowsMain || t.text == "main" && (ts.is(i-1, ".") || ts.is(o.starts[i], "from"))
		}
		switch {
		case t.kind == quoted && verdictWords[t.text]:
			add(&o.verdicts, t.text)
		case (ts.is(i, "=") || ts.is(i, ":")) && ts.kind(i-1, word) && ts.kind(i+1, word) && ts.end(i+1) == i+2:
			if n, err := strconv.Atoi(ts[i+1].text); err == nil {
				name := ts[ts.target(i)].text
				o.numbers[name] = union(o.numbers[name], []int{n})
			} else if ts.is(i, "=") {
				o.changed[ts[i-1].text] = true
			}
		case ts.is(i, "=") && ts.kind(i-1, word):
			o.changed[ts[i-1].text] = true
		}
	}
	for i := range ts {
		if ts.is(i, "exit") || ts.is(i, "SystemExit") || ts.is(i, "exitCode") {
			o.markReturns(i+1, o.argumentsEnd(i+1), 0)
		}
	}
}

// markReturns finds the functions that are called in [from, to), whose results are exit codes.
func (o *outliner) markReturns(from, to, depth int) (found bool) {
	ts := o.ts
	for at := from; at < min(to, from+8); at++ {
		function := o.functions[ts[at].text]
		if function == nil || ts[at].kind != word || depth > 3 {
			continue
		}
		found = true
		for r := function.from; r < function.to; r++ {
			if ts.is(r, "return") && !o.exitCodes[r] {
				o.exitCodes[r] = true
				o.markReturns(r+1, ts.end(r+1), depth+1)
			}
		}
	}
	return found
}

var namespaces = set("sys os process deno bun fs posix kernel")

// dotted reads a name such as sys.stderr.write at i, in lower case and without its namespace.
func (o *outliner) dotted(i int) (name string, end int) {
	ts := o.ts
	if !ts.kind(i, word) || ts.among(i-1, dots) && !ts.is(i-2, ")") || ts.among(i-1, functionWords) && !ts.is(i-1, "=>") {
		return "", i
	}
	name, end = strings.ToLower(ts[i].text), i+1
	for ts.among(end, dots) && ts.kind(end+1, word) && end < i+8 {
		if next := strings.ToLower(ts[end+1].text); namespaces[name] {
			name = next
		} else {
			name += "." + next
		}
		end += 2
	}
	return name, end
}

// argumentsEnd gives the end of the arguments that start at i, with or without brackets.
func (o *outliner) argumentsEnd(i int) int {
	ts := o.ts
	if i >= len(ts) || ts[i].indent >= 0 {
		return i
	}
	if ts.is(i, "(") && (o.lang == python || o.lang == javascript) {
		return ts.skip(i)
	}
	end := ts.end(i)
	for ts.is(end, ",") {
		end = ts.end(end + 1)
	}
	for at := i; at < end; at = ts.skip(at) {
		if o.lang != python && (ts.is(at, "if") || ts.is(at, "unless")) {
			return at
		}
	}
	return end
}
