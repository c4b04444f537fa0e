# shellcheck shell=bash
# Sourced by every script that uses the installed toolchain.
export LATTE_TOOLCHAIN="${LATTE_TOOLCHAIN:-${XDG_CACHE_HOME:-$HOME/.cache}/latte-toolchain}"
