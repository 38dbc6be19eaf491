#!/bin/sh
# A whole hunt on a real bug: version 0.4.1 of pico-args finds the flag `-r` in `--force`. The crate
# comes from the registry, and the demo works on a copy.
set -eu

repository=$(cd "$(dirname "$0")/.." && pwd)
binary=${DEBUG_PROBE_TEST_BINARY:-}
if [ -z "$binary" ]; then
    cargo build --manifest-path "$repository/Cargo.toml" --target-dir "$repository/target" -p cargo-debug-probe
    binary=$repository/target/debug/cargo-debug-probe
fi
PATH=$(dirname "$binary"):$PATH

# step CODE COMMAND...: shows a command, runs it, and stops the demo unless it exits with CODE.
step() {
    expected=$1
    shift
    printf '\n$ %s\n' "$*"
    code=0
    "$@" 2>&1 || code=$?
    if [ "$code" -ne "$expected" ]; then
        echo "demo: expected exit code $expected, got $code" >&2
        exit 1
    fi
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cargo new -q --lib --vcs none fetch
echo 'pico-args = "=0.4.1"' >>fetch/Cargo.toml
cargo vendor -q --respect-source-config --manifest-path fetch/Cargo.toml fetch/vendor >/dev/null
mv fetch/vendor/pico-args .
cd pico-args
rm .cargo-checksum.json
cp "$repository/examples/flags.rs" tests/
echo /target >.gitignore

# The copy is a repository of its own, untouched by your git settings.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat
git init -q
git config user.name demo
git config user.email demo@example.com
cargo generate-lockfile -q
git add -A
git commit -qm 'Add a test that fails'

printf '\n# Find the fault, with no edit.\n'
step 1 cargo debug-probe why -- cargo test --all-features --test flags
step 0 cargo debug-probe inspect contains_impl

printf '\n# Probes can also go into the source. The hook then keeps them out of commits.\n'
step 0 cargo debug-probe hook install
step 0 cargo debug-probe add contains_impl

printf '\n# Fix line 177, so that it passes over long flags.\n'
sed '177s/if s/if !s.starts_with("--") \&\& s/' src/lib.rs >lib.new
mv lib.new src/lib.rs

step 0 cargo debug-probe prove -- cargo test --all-features --test flags
step 1 git commit -qam 'Look for no short flag in a long one'
step 0 cargo debug-probe strip
step 0 cargo debug-probe report
step 0 git diff
step 0 git commit -qam 'Look for no short flag in a long one'
step 0 cargo debug-probe check
