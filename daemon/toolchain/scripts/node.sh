#!/bin/sh
# node.sh SOURCE...: checks the syntax. The sources themselves are the program.
set -u
if [ -n "$JUDGE_DRIVER" ] && ! grep -qE 'stdin|readFileSync|readSync' "$JUDGE_ENTRY"; then
    { printf '\n;\n' && cat "$JUDGE_DRIVER"; } >>"$JUDGE_ENTRY"
fi
for source; do
    node --v8-pool-size=1 --check "$source" 2>.messages && continue
    status=$?
    # Without the scratch folder's name and Node's own stack.
    sed -e '1s|^/tmp/||' -e '/^    at /,$d' .messages
    exit "$status"
done
