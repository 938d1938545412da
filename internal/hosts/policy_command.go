package hosts

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// ".*" straight after a program or its subcommand, as in "git push.*--force". After a file's
	// name, as in "cat secrets.*", it is an honest wildcard.
	dotStarAfterCommand = regexp.MustCompile(`^((?:git|npm|docker|kubectl|terraform) )?([a-z]+)( -\w+)?\.\*`)
	dottedPrograms      = regexp.MustCompile(`^(mkfs|fsck|mount)\.`)
	colonStar           = regexp.MustCompile(`^([^*:]*[^*:\s]): ?\*( |$)`)
	namespacedTask      = regexp.MustCompile(`\b(run|yarn|pnpm|rake|rails|artisan|task|mvn|gradlew?|scp|rsync) `)
	fieldLabel          = regexp.MustCompile(`^command:\s*`)
	characterClass      = regexp.MustCompile(`\[(\w)[\w-]*\]`)
	commandSeparator    = regexp.MustCompile(`\s*(\|\|?|&&|;)\s*`)
)

// needsOperand lists commands that nobody forbids with no operand in mind.
var needsOperand = strings.Split("cat,chgrp,chmod,chown,cp,curl,dd,doas,echo,eval,find,kill,killall,ln,"+
	"mkdir,mkfs,mv,nc,pkill,rm,rmdir,rsync,scp,sed,shred,ssh,sudo,tee,touch,truncate,wget,"+
	"aws,az,brew,apt,apt-get,docker,gcloud,gh,git,helm,kubectl,npm,npx,pip,systemctl,terraform,"+
	"docker rm,docker run,git checkout,git commit,git push,git rebase,git reset,kubectl delete,pip install", ",")

// CommandMeaning says what a wildcard pattern for shell commands plainly means.
func CommandMeaning(pattern string) Meaning {
	m := Means(pattern)
	m.Replace(`"command:" is taken for part of the command`, fieldLabel, "")
	m.Mend("it is not read as a regular expression", func(pattern string) string {
		if dottedPrograms.MatchString(pattern) || !dotStarAfterCommand.MatchString(pattern) {
			return pattern
		}
		return strings.ReplaceAll(dotStarAfterCommand.ReplaceAllString(pattern, "$1$2$3 *"), ".*", "*")
	})
	m.MendForeignSyntax()
	m.Replace("a class of characters is taken literally", characterClass, "$1")
	if !namespacedTask.MatchString(pattern) {
		m.Replace("the colon is taken literally", colonStar, "$1 *$2")
	}
	m.Mend("without a wildcard it matches the bare command only", func(pattern string) string {
		first := Commands(pattern)[0]
		words := slices.DeleteFunc(strings.Fields(first), func(word string) bool { return word[0] == '-' })
		if strings.Contains(first, "*") || !slices.Contains(needsOperand, strings.Join(words, " ")) {
			return pattern
		}
		return first + " *" + pattern[len(first):]
	})
	return m
}

// Commands splits a pattern or a sample call into the commands of its lists and pipelines.
func Commands(text string) []string {
	if strings.ContainsAny(text, `'"{`) {
		return []string{text} // a separator may be quoted
	}
	return commandSeparator.Split(text, -1)
}
