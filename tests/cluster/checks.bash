# Assertions that show what they saw.
# shellcheck shell=bash

source_dir=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")

mismatch() {
  printf '%s:\n%s\n-- but got:\n%s\n' "$@" >&2
  return 1
}

# Each takes the text that was seen, then what is wanted of it.
is() { [[ $1 == "$2" ]] || mismatch wanted "$2" "$1"; }
has() { [[ $1 == *"$2"* ]] || mismatch "wanted a text with" "$2" "$1"; }
lacks() { [[ $1 != *"$2"* ]] || mismatch "wanted a text without" "$2" "$1"; }
has_once() { [[ $(grep -cF -- "$2" <<<"$1") == 1 ]] || mismatch "wanted exactly one line with" "$2" "$1"; }

# The JSON is on standard input.
fits_schema() { /usr/bin/jsonschema "$source_dir/docs/fabric-check.schema.json"; }
