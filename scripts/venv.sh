# Sourced by the other scripts, which set $root. `prepare NAME TARGET` installs TARGET into .venv, and does so
# again whenever the dependencies change or the clone moves. It keeps standard output clean for --json.
prepare() {
  local stamp="$root/.venv/.installed-$1" wanted
  wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
  [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
  echo "Installing into $root/.venv; this is needed only once." >&2
  [ -x "$root/.venv/bin/pip" ] || "$(find_python)" -m venv "$root/.venv" >&2
  (cd "$root" && .venv/bin/python -m pip install --quiet --disable-pip-version-check \
    --constraint constraints.txt --editable "$2") >&2 </dev/null
  # An editable install compiles nothing, and with PYTHONDONTWRITEBYTECODE set no later start would.
  "$root/.venv/bin/python" -m compileall -q "$root/orchestrator" >&2 || true
  echo "$wanted" >"$stamp"
}

find_python() {
  local name
  for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  echo "Python 3.11 or newer is needed, and none is on PATH." >&2
  echo false
}
