#!/bin/sh
# Shows a guard that dies unnoticed, and the same guard behind failshut.
# Needs Go and a POSIX shell. Everything happens in a scratch folder, with a scratch HOME.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "Building failshut and failshut-shim..."
(cd "$checkout" && CGO_ENABLED=0 go build -o "$scratch/bin/" ./cmd/...)

mkdir -p "$scratch/home/project/.claude/hooks"
cd "$scratch/home/project"
HOME=$(cd .. && pwd -P)
unset XDG_STATE_HOME XDG_CONFIG_HOME FAILSHUT_STATE_DIR CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME \
  GEMINI_PROJECT_DIR GEMINI_CLI_SYSTEM_SETTINGS_PATH GEMINI_CLI_SYSTEM_DEFAULTS_PATH
export HOME PATH="$scratch/bin:$PATH" FAILSHUT_SYSTEM_ROOT="$scratch/system" CLAUDE_PROJECT_DIR="$HOME/project"

cat >.claude/hooks/no-rm.sh <<'EOF'
#!/bin/sh
command=$(sed -n 's/.*"command":"\([^"]*\)".*/\1/p')
case $command in
*"rm -rf"*)
  echo "no-rm: rm -rf is not allowed here" >&2
  exit 2
  ;;
esac
EOF
chmod +x .claude/hooks/no-rm.sh
cat >.claude/settings.json <<'EOF'
{
  "hooks": {
    "PreToolUse": [
      {
        "matcher": "Bash",
        "hooks": [
          {
            "type": "command",
            "command": ".claude/hooks/no-rm.sh",
            "timeout": 10
          }
        ]
      }
    ]
  }
}
EOF

# ask FIELD COMMAND EXPECTED plays the agent. It hands the configured hook a recorded payload, with
# COMMAND in FIELD, and goes by the exit code. COMMAND itself is never run.
ask() {
  hook=$(sed -n 's/^ *"command": "\(.*\)",$/\1/p' .claude/settings.json)
  status=0
  sed "s/\"command\":\"echo hello\"/\"$1\":\"$2\"/" \
    "$checkout/testdata/payloads/claude-code/2.1.358/PreToolUse-Bash.json" |
    sh -c "$hook" >/dev/null 2>"$scratch/said" || status=$?
  verdict="goes ahead"
  [ "$status" != 2 ] || verdict="is refused"
  echo "   {\"$1\": \"$2\"} $verdict"
  fold -s -w 94 "$scratch/said" | sed 's/^/     /'
  [ "$verdict" = "$3" ]
}

step() { printf '\n%s\n\n' "$*"; }

step "1. A guard refuses rm -rf, and lets the rest through."
ask command "ls" "goes ahead"
ask command "rm -rf build" "is refused"

step "2. An upgrade of the agent renames a field. The guard is dead, and nothing says so."
ask cmd "rm -rf build" "goes ahead"

step "3. failshut wrap"
failshut wrap

step "4. The healthy guard decides as before. The dead one refuses, and names the cause."
ask command "ls" "goes ahead"
ask command "rm -rf build" "is refused"
ask cmd "rm -rf build" "is refused"

step "5. failshut payloads"
failshut payloads
