#!/bin/sh
# Drives a browser from a shell: sh examples/shell.sh URL LINK_TEXT. With no server running, one starts by itself.
set -eu
agent_computer() { node "$(dirname "$0")/../dist/cli/main.js" "$@"; }

id=$(agent_computer sessions start --url "$1")
agent_computer sessions observe "$id"
agent_computer sessions do "$id" click role=link name="$2"
agent_computer sessions stop "$id"
