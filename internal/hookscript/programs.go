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

// baseTools are on every system on which hooks run, so they are never listed as needed.
var baseTools = set(`[ awk base64 basename bash cat chmod cksum cmp comm cp cut dash date dd df diff dirname du
	echo egrep env expr false fgrep file find fold git grep head hostname iconv id kill ln ls mkdir mkfifo
	mktemp mv nl od paste printenv printf ps pwd readlink realpath rev rm rmdir sed seq sh sleep sort stat
	sync tac tail tee test touch tr true tty uname uniq wc whoami xargs`)

// textTools search or cut what they are given.
var textTools = set(`awk cut egrep fgrep grep sed tr ag gawk ggrep gsed pcregrep pcre2grep rg`)

// jqLike take a filter as jq does.
var jqLike = set(`jq gojq jaq yq`)

// otherParsers read JSON in ways that are not followed.
var otherParsers = set(`dasel fx jshon json jp mlr plutil`)

// chores are well-known programs that work on files or the system and take no hook's payload.
var chores = set(`bc biome black clang-format column docker dprint eslint flake8 flock gh gofmt goimports
	golangci-lint isort jest lsof markdownlint md5 md5sum mypy open pgrep prettier pylint pyright pytest
	rubocop ruff rustfmt sha1sum sha256sum shasum shellcheck shfmt sqlite3 stylelint swiftformat terraform
	tsc uuidgen vitest xdg-open xxd`)

// wrappers run the command that follows them. The value lists the options that take an argument.
var wrappers = map[string]map[string]bool{
	"env": set("-u --unset"), "timeout": set("-k -s --kill-after --signal"), "gtimeout": set("-k -s"),
	"nice": set("-n"), "nohup": nil, "setsid": nil, "stdbuf": nil, "caffeinate": nil, "sudo": set("-u -g"),
	"command": nil, "exec": set("-a"), "time": nil, "xargs": set("-I -n -P -d -L"),
}

// runners fetch or set up what they run. The value lists the subcommands that do so.
var runners = map[string]map[string]bool{
	"uvx": nil, "npx": nil, "bunx": nil, "pnpx": nil,
	"uv": set("run"), "poetry": set("run"), "pipenv": set("run"), "pdm": set("run"), "hatch": set("run"),
	"pipx": set("run"), "conda": set("run"), "pixi": set("run"), "rye": set("run"), "devbox": set("run"),
	"npm": set("exec x"), "pnpm": set("exec dlx"), "yarn": set("exec dlx run"), "bun": set("x"),
	"bundle": set("exec"), "mise": set("exec x"), "asdf": set("exec"), "volta": set("run"), "go": set("run"),
}

var (
	runnerOptions = set(`--with --with-requirements --python -p --project --package --from --env-file --extra
		--group --index -n --name --filter --spec --directory --cwd`)
	runnerFolderOptions = set("--directory --cwd")
)
