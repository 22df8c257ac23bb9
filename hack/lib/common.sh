# Shared by the scripts in hack/: where things are, and how to fail.
# shellcheck shell=bash disable=SC2034 # The scripts that source this file use the variables.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/agentrun
system_path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

say() { echo "==> $*" >&2; }

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# need PROGRAM CURE
need() { command -v "$1" >/dev/null || die "$1 is missing: $2"; }

# need_root PURPOSE
need_root() { ((EUID == 0)) || die "$1 needs root: run it again with sudo --preserve-env=HOME,PATH"; }

# usage prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# quietly COMMAND... shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || die "$1 failed:"$'\n'"$output"
}
