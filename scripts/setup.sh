# Sourced by the other scripts. Each step is skipped when it has been done, and all output goes to stderr.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
bin=$root/.venv/bin

# Installs Debian packages if permitted, and otherwise prints the install command.
install_system_packages() {
    local missing=() sudo=() package
    if ! command -v apt-get >/dev/null; then
        echo "Make sure that your system's versions of these are installed: $*"
        return
    fi
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ]; then
        sudo=(sudo -n)
        if ! sudo -n true 2>/dev/null; then
            echo "Run this, then try again:  sudo apt-get update && sudo apt-get install -y ${missing[*]}"
            exit 1
        fi
    fi
    echo "Installing ${missing[*]}"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
} >&2

# Sets $uv. Without one on PATH, the default Python installs it into .uv, whatever its version.
find_uv() {
    uv=$(command -v uv || echo "$root/.uv/bin/uv")
    [ -x "$uv" ] && return
    if ! command -v python3 >/dev/null; then
        echo "clicksight needs uv or Python 3 to set itself up. Install uv: https://docs.astral.sh/uv/"
        exit 1
    fi
    python3 -c 'import ensurepip' 2>/dev/null || install_system_packages python3-venv
    echo "Installing uv into $root/.uv"
    python3 -m venv "$root/.uv"
    "$root/.uv/bin/python" -m pip install --quiet uv
} >&2

# Creates .venv with the version in .python-version, and replaces one that has another version.
create_virtual_environment() {
    local version
    version=$(<"$root/.python-version")
    find_uv
    [[ $("$bin/python" --version 2>/dev/null) == "Python $version."* ]] && return
    if ! { "$uv" python find --system --no-project "$version" || "$uv" python install --no-bin "$version"; } &>/dev/null; then
        echo "clicksight needs Python $version, which is not installed and could not be downloaded. Install python$version and try again."
        exit 1
    fi
    echo "Creating $root/.venv with Python $version"
    "$uv" venv --quiet --clear --seed --python "$version" "$root/.venv"
} >&2

# Installs clicksight at the versions in uv.lock. Arguments go to `uv sync`, such as --extra dev.
install_python_packages() {
    create_virtual_environment
    [ -x "$bin/clicksight" ] || echo "Installing Python packages into $root/.venv"
    UV_PROJECT_ENVIRONMENT=$root/.venv "$uv" sync --quiet --inexact --project "$root" --python "$bin/python" "$@"
} >&2

# Installs Python packages into a separate virtual environment: DIRECTORY REQUIREMENT...
# $isolated_python selects another Python version.
install_isolated_packages() {
    "$uv" venv --quiet --allow-existing --python "${isolated_python:-$bin/python}" "$1"
    "$uv" pip install --quiet --python "$1/bin/python" "${@:2}"
} >&2

# DIRECTORY NAME@VERSION...
install_node_packages() {
    command -v npm >/dev/null || install_system_packages npm
    npm install --silent --prefer-offline --ignore-scripts --no-audit --no-fund --prefix "$@"
} >&2

# Uses an installed Chromium or Chrome. Otherwise installs Debian's package, or Playwright's build on other systems.
install_browser() {
    [ -e "$root/.venv/has-browser" ] && return  # the check starts a browser, which takes a second
    if ! "$bin/clicksight" doctor browser >/dev/null; then
        if grep -qsx 'ID=debian' /etc/os-release; then
            install_system_packages chromium fonts-liberation fonts-noto-cjk
        elif [ "$(id -u)" = 0 ] || sudo -n true 2>/dev/null; then
            "$bin/playwright" install --with-deps --no-shell chromium
        else
            "$bin/playwright" install --no-shell chromium
        fi
        "$bin/clicksight" doctor browser || echo "If it lacks libraries, run:  sudo $bin/playwright install-deps chromium"
    fi
    touch "$root/.venv/has-browser"
} >&2
