# shellcheck shell=sh
# The start of the scripts that run in the sandbox, in a checkout.
set -eu
exec 3>&1 1>&2
git() { "$GIT" -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false "$@"; }
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$TMPDIR/index" GIT_LITERAL_PATHSPECS=1

# Of a repository that the agent made inside this one, git would store a bare reference, or fail. It takes the files
# instead once the index has an entry there, and `git add` then drops that entry again.
open_nested() {
	git -c core.quotePath=false ls-files --others --exclude-standard | while IFS= read -r path; do
		case $path in
		*/) git update-index --add --cacheinfo 100644 "$(git hash-object -w /dev/null)" "$path.agentrun-nested" && echo "$path" ;;
		esac
	done
}

# Puts the checkout's files, less the paths in the arguments, in a copy of the index. What the agent staged stays as it is.
stage_all() {
	if [ -f .git/index ]; then cp -p .git/index "$GIT_INDEX_FILE"; else git read-tree HEAD; fi
	for _ in 1 2 3 4; do [ -n "$(open_nested)" ] || break; done
	git add --all
	if [ $# -gt 0 ]; then git rm -r --quiet --force --cached --ignore-unmatch -- "$@"; fi
}
