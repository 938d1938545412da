package main

import (
	"io"
	"maps"

	"github.com/alecthomas/kong"
	shellcomplete "github.com/posener/complete"
	"github.com/willabides/kongplete"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCmd) Help() string {
	return `Examples:

    eval "$(failshut completion bash)"   # in ~/.bashrc
    eval "$(failshut completion zsh)"    # in ~/.zshrc
    failshut completion fish | source    # in ~/.config/fish/config.fish`
}

// Each script has the shell run failshut with the line so far in COMP_LINE, so none goes stale.
var completionScripts = map[string]string{
	"bash": "complete -o default -C failshut failshut\n",
	"zsh": `(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
autoload -Uz bashcompinit && bashcompinit
complete -o default -C failshut failshut
`,
	"fish": `function __failshut_complete
    env COMP_LINE=(commandline --current-process --cut-at-cursor) failshut
end
complete --command failshut --no-files --arguments '(__failshut_complete)'
complete --command failshut --condition '__fish_seen_subcommand_from wrap unwrap replay' --force-files
`,
}

func (c completionCmd) Run(a *app) error {
	_, err := a.out.WriteString(completionScripts[c.Shell])
	return err
}

// complete answers a shell that asks what may follow COMP_LINE.
func complete(parser *kong.Kong, out io.Writer) error {
	root, err := kongplete.Command(parser)
	if err != nil {
		return err
	}
	// `payloads --limit` is short for `payloads list --limit`.
	for _, command := range parser.Model.Children {
		if implied := command.DefaultCmd; implied != nil {
			parent := root.Sub[command.Name]
			parent.Flags = shellcomplete.Flags{}
			maps.Copy(parent.Flags, parent.Sub[implied.Name].GlobalFlags)
			root.Sub[command.Name] = parent
		}
	}
	completer := shellcomplete.New(parser.Model.Name, root)
	completer.Out = out
	completer.Complete()
	return nil
}
