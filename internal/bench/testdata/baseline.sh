#!/bin/bash
# What the shim is measured against: the same job in bash and jq.
# Usage: baseline.sh LOG_DIR COMMAND [ARG]...
payload=$1/payload-$$-$RANDOM
shift
cat >"$payload"
if ! jq -e 'has("tool_name") and (.tool_input | type) == "object"
    and (.tool_name != "Bash" or (.tool_input.command | type) == "string")' <"$payload" >/dev/null; then
  echo "unreadable payload" >&2
  exit 2
fi
timeout 9 "$@" <"$payload" || exit 2
