#!/bin/sh
# Makes the virtual environment $1 with a suitable Python, or says in one line what is missing.
# $2, if it is given, is the Python to use.
set -eu
venv=$1 asked=${2:-}

fail() {
    echo "error: $1" >&2
    exit 1
}

# Apple silicon also runs an Intel Python, for which Ray and torch have no build.
suits() {
    "$1" -c 'import platform, sys
is_intel_mac = (platform.system(), platform.machine()) == ("Darwin", "x86_64")
sys.exit(is_intel_mac or not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null
}

case "$(uname -s) $(uname -m)" in
    "Linux "*) ;;
    "Darwin arm64") [ "$(sw_vers -productVersion | cut -d. -f1)" -ge 14 ] || fail "torch needs macOS 14 or later" ;;
    "Darwin "*) fail "Ray and torch have no build for Intel Macs; use Apple silicon without Rosetta, or Linux" ;;
    *) fail "omicsbench runs on Linux and macOS; on Windows, use WSL (https://learn.microsoft.com/windows/wsl/install)" ;;
esac

if [ -n "$asked" ]; then
    suits "$asked" || fail "$asked is not Python 3.11 to 3.14 (on a Mac: built for Apple silicon)"
elif suits "$venv/bin/python" && [ -x "$venv/bin/pip" ]; then
    exit 0
fi

# Only an environment is cleared, and never a folder that was named by mistake.
[ -f "$venv/pyvenv.cfg" ] && clear=--clear || clear=
for python in $asked python3 python3.13 python3.12 python3.11 python3.14; do
    if suits "$python"; then
        "$python" -m venv $clear "$venv" >/dev/null 2>&1 || fail "$python cannot make $venv; on Debian or Ubuntu, install python3-venv"
        exit 0
    fi
done
command -v uv >/dev/null && exec uv venv --quiet $clear --seed --python 3.12 "$venv"
fail "Python 3.11 to 3.14 is needed; install it (on a Mac, for Apple silicon: brew install python@3.12) or uv, and run make again"
