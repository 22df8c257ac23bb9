# shellcheck shell=sh
# Runs in the sandbox, in a checkout. Writes to standard output a bundle of all that was done since $BASE, edits
# included, or nothing if nothing was. If $COMMIT is true, the edits also become a commit on the checkout's branch.
# The arguments are the paths to leave out.
set -eu
exec 3>&1 1>&2
git() { "$GIT" -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false "$@"; }
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$TMPDIR/index" GIT_LITERAL_PATHSPECS=1

# The agent is gone, so a lock is what a killed git left behind.
head=$(git rev-parse --verify HEAD)
rm -f .git/index.lock .git/HEAD.lock .git/packed-refs.lock ".git/$(git symbolic-ref --quiet HEAD).lock"

# A copy of the index leaves what the agent staged as it is.
if [ -f .git/index ]; then cp -p .git/index "$GIT_INDEX_FILE"; else git read-tree HEAD; fi

# Of a repository that the agent made inside this one, git would store a bare reference, or fail. It takes the files
# instead once the index has an entry there, and `git add` then drops that entry again.
open_nested() {
	git -c core.quotePath=false ls-files --others --exclude-standard | while IFS= read -r path; do
		case $path in
		*/) git update-index --add --cacheinfo 100644 "$(git hash-object -w /dev/null)" "$path.agentrun-nested" && echo "$path" ;;
		esac
	done
}
for _ in 1 2 3 4; do [ -n "$(open_nested)" ] || break; done

git add --all
if [ $# -gt 0 ]; then git rm -r --quiet --force --cached --ignore-unmatch -- "$@"; fi
tree=$(git write-tree)

if [ "$tree" != "$(git rev-parse 'HEAD^{tree}')" ]; then
	if [ "$COMMIT" = true ]; then
		git commit --quiet --no-gpg-sign --cleanup=whitespace --message "$MESSAGE"
		cp -p "$GIT_INDEX_FILE" .git/index
		head=$(git rev-parse HEAD)
	else
		head=$(git commit-tree --no-gpg-sign -p HEAD -m "$MESSAGE" "$tree")
	fi
fi

news=$(git rev-list --max-count=1 "$head" "^$BASE")
if [ -n "$news" ]; then
	git update-ref refs/agentrun/snapshot "$head"
	git bundle create --quiet - refs/agentrun/snapshot "^$BASE" >&3
	git update-ref -d refs/agentrun/snapshot
fi
