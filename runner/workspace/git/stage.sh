# shellcheck shell=sh
# The start of the scripts that run in the sandbox, in a checkout. $BASE is empty if its repository was.
set -eu
exec 3>&1 1>&2
git() { "$GIT" -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false "$@"; }
export GIT_DIR="${SPARE:-$PWD}/.git" GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$TMPDIR/index" GIT_LITERAL_PATHSPECS=1

if [ -n "${SPARE:-}" ] && [ -n "$BASE" ]; then git update-ref --no-deref HEAD "$BASE"; fi
# head is empty on a branch that has no commit yet.
head=$(git rev-parse --verify --quiet HEAD) || [ $? -eq 1 ]
no_files=$(git hash-object -t tree /dev/null)

# Of a repository that the agent made inside this one, git stores a bare reference to a commit that no push carries.
# This drops those that the agent has added, unless it declared them as submodules.
forget_nested() {
	declared=$(git config --file .gitmodules --get-regexp '\.path$' 2>/dev/null | tr '\n' '\t')
	git -c core.quotePath=false diff-index --cached --diff-filter=A "${BASE:-$no_files}" | while read -r _ mode _ _ _ path; do
		case $declared in *".path $path	"*) continue ;; esac
		if [ "$mode" = 160000 ] && [ -e "$path/.git" ]; then git update-index --force-remove -- "$path"; fi
	done
}

# git takes the files of such a repository once the index has an entry there, and `git add` then drops that entry again.
open_nested() {
	git -c core.quotePath=false ls-files --others --exclude-standard | while IFS= read -r path; do
		case $path in
		*/) git update-index --add --cacheinfo 100644 "$(git hash-object -w /dev/null)" "$path.agentrun-nested" && echo "$path" ;;
		esac
	done
}

# Puts the checkout's files, less the paths in the arguments, in a copy of the index. What the agent staged stays as it is.
stage_all() {
	if [ -f "$GIT_DIR/index" ]; then cp -p "$GIT_DIR/index" "$GIT_INDEX_FILE"; else git read-tree "${head:---empty}"; fi
	forget_nested
	for _ in 1 2 3 4; do [ -n "$(open_nested)" ] || break; done
	git add --all --ignore-errors || [ -n "${SPARE:-}" ]
	if [ $# -gt 0 ]; then git rm -r --quiet --force --cached --ignore-unmatch -- "$@"; fi
}
