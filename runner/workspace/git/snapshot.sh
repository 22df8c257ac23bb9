# shellcheck shell=sh
# Follows stage.sh. Writes to descriptor 3 a bundle of all that was done since $BASE, edits
# included, or nothing if nothing was. If $COMMIT is true, the edits also become a commit on the checkout's branch.
# The arguments are the paths to leave out.

# The agent is gone, so a lock is what a killed git left behind.
head=$(git rev-parse --verify HEAD)
rm -f .git/index.lock .git/HEAD.lock .git/packed-refs.lock ".git/$(git symbolic-ref --quiet HEAD).lock"

stage_all "$@"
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
