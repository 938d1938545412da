package hookscript

import (
	"path"
	"strings"
)

// language is a kind of script: how its interpreters are called, and how its text is cut up.
type language struct {
	interpreters, extensions map[string]bool

	codeOptions   map[string]bool // followed by inline code
	valueOptions  map[string]bool // followed by something else than the script
	checkOptions  map[string]bool // with which nothing is run
	subcommands   map[string]bool // that may stand before the script
	lineComment   string
	blockComments [2]string
	quotes        string
	interpolation map[byte]string // for each quote, what opens code inside it
	sigils        string          // what a variable starts with
	regexes       bool            // /…/ is a literal
	heredocs      bool
	indented      bool // blocks are told by indentation
	dies          int  // the exit code of die or abort
}

var (
	shellLanguage = &language{
		interpreters: set("sh bash dash zsh ksh ash"), extensions: set(".sh .bash .zsh"),
		codeOptions: set("-c"), valueOptions: set("-o -O +o --rcfile"), checkOptions: set("-n --version"),
	}
	python = &language{
		interpreters: set("python pypy py"), extensions: set(".py"),
		codeOptions: set("-c"), valueOptions: set("-W -X"), checkOptions: set("--version -V"),
		lineComment: "#", quotes: `"'`, indented: true,
	}
	javascript = &language{
		interpreters: set("node nodejs bun deno tsx ts-node zx"), extensions: set(".js .mjs .cjs .ts .mts .cts"),
		codeOptions: set("-e --eval -p --print -pe eval"), checkOptions: set("--check --version -v"),
		valueOptions: set("-r --require --import --loader --experimental-loader --env-file --config --tsconfig"),
		subcommands:  set("run"),
		lineComment:  "//", blockComments: [2]string{"/*", "*/"}, quotes: "\"'`", regexes: true,
		interpolation: map[byte]string{'`': "${"},
	}
	ruby = &language{
		interpreters: set("ruby"), extensions: set(".rb"),
		codeOptions: set("-e"), valueOptions: set("-r -I"), checkOptions: set("-c --version"),
		lineComment: "#", blockComments: [2]string{"=begin", "\n=end"}, quotes: `"'`, sigils: "$@",
		interpolation: map[byte]string{'"': "#{"}, regexes: true, heredocs: true, indented: true, dies: 1,
	}
	perl = &language{
		interpreters: set("perl"), extensions: set(".pl"),
		codeOptions: set("-e -E"), valueOptions: set("-I"), checkOptions: set("-c --version"),
		lineComment: "#", blockComments: [2]string{"=pod", "\n=cut"}, quotes: `"'`, sigils: "$@",
		interpolation: map[byte]string{'"': "$"}, regexes: true, heredocs: true, dies: 255,
	}
	powershell = &language{
		interpreters: set("pwsh powershell"), extensions: set(".ps1"),
		codeOptions: set("-c -command"), valueOptions: set("-executionpolicy -ep -windowstyle -inputformat -outputformat"),
		lineComment: "#", blockComments: [2]string{"<#", "#>"}, quotes: `"'`, sigils: "$",
		interpolation: map[byte]string{'"': "$"},
	}
	// foreignLanguage is for scripts that are found, and not read.
	foreignLanguage = &language{
		interpreters: set("php lua fish nu bb Rscript"), extensions: set(".php .lua .fish .nu .go .bat .cmd"),
		codeOptions: set("-r -e -c"),
	}
	jqLanguage = &language{lineComment: "#", quotes: `"`, sigils: "$@", interpolation: map[byte]string{'"': `\(`}}

	languages = []*language{shellLanguage, python, javascript, ruby, perl, powershell, foreignLanguage}
)

// languageOf tells a script's language from its name.
func languageOf(file string) *language {
	extension := path.Ext(file)
	for _, l := range languages {
		if l.extensions[extension] {
			return l
		}
	}
	return nil
}

// languageRunBy tells which language a program such as python3.12 interprets.
func languageRunBy(program string) *language {
	name := strings.TrimRight(strings.TrimSuffix(path.Base(program), ".exe"), "0123456789.")
	for _, l := range languages {
		if l.interpreters[name] {
			return l
		}
	}
	return nil
}
