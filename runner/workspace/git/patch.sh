# shellcheck shell=sh disable=SC2154
# Writes to descriptor 3 a patch of all that was done since $BASE, and changes nothing in the checkout.
# The arguments are the paths to leave out.
mkdir "$TMPDIR/objects"
export GIT_OBJECT_DIRECTORY="$TMPDIR/objects" GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/objects GIT_NO_REPLACE_OBJECTS=1

stage_all "$@"
git diff-index --cached --patch --binary --find-renames "${BASE:-$no_files}" >&3
