# shellcheck shell=sh disable=SC2154
# Follows stage.sh. Writes to descriptor 3 a bundle of all that was done since $BASE, edits
# included, or nothing if nothing was. If $COMMIT is true, the edits also become a commit on the checkout's branch.
# The arguments are the paths to leave out.

# The agent is gone, so a lock is what a killed git left behind.
rm -f "$GIT_DIR/index.lock" "$GIT_DIR/HEAD.lock" "$GIT_DIR/packed-refs.lock" "$GIT_DIR/$(git symbolic-ref --quiet HEAD).lock"

stage_all "$@"
tree=$(git write-tree)

if [ "$tree" != "$(git rev-parse "${head:-$no_files}^{tree}")" ]; then
	if [ "$COMMIT" = true ]; then
		git commit --quiet --no-gpg-sign --cleanup=whitespace --message "$MESSAGE"
		cp -p "$GIT_INDEX_FILE" "$GIT_DIR/index"
		head=$(git rev-parse HEAD)
	else
		head=$(git commit-tree --no-gpg-sign ${head:+-p "$head"} -m "$MESSAGE" "$tree")
	fi
fi

newest() { git rev-list --max-count=1 ${BASE:+"^$BASE"} "$@"; }

# An agent may commit on a branch, and then leave it for one of the remote's.
ref=refs/agentrun/snapshot
own=${head:+$(newest "$head" --not --remotes)}
if [ -z "$own" ]; then
	aside=$(newest --branches --not --remotes)
	if [ -n "$aside" ]; then head=$aside ref=refs/agentrun/aside; fi
fi

news=${head:+$(newest "$head")}
if [ -n "$news" ]; then
	git update-ref "$ref" "$head"
	git bundle create --quiet - "$ref" ${BASE:+"^$BASE"} >&3
	git update-ref -d "$ref"
fi
