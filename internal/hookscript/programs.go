package hookscript

import "strings"

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// builtins are the words that sh, bash or zsh handle themselves.
var builtins = set(`. : [ [[ alias autoload bg bind break builtin caller cd chdir command compgen
	complete continue coproc declare dirs disown echo emulate enable eval exec exit export false fc fg
	function getopts hash help history jobs kill let local logout mapfile noglob popd print printf
	pushd pwd read readarray readonly return select set setopt shift shopt source suspend test time
	times trap true type typeset ulimit umask unalias unset unsetopt wait whence which zmodload`)
