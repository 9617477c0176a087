#!/usr/bin/env bash
# Installs what the full suite needs beyond Node: each script in install.d checks first and installs only what is missing.
set -euo pipefail
cd "$(dirname "$0")/../.."

# debian PACKAGE...
debian() {
  local missing=() sudo=()
  for package in "$@"; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "The full suite installs its tools from Debian's packages, and apt-get is not here. It needs: ${missing[*]}" >&2
    exit 1
  fi
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# maven_jars POM FOLDER: puts the dependencies in FOLDER/lib, unless they are there. FOLDER is an absolute path.
maven_jars() {
  cmp -s "$1" "$2/pom.xml" && return 0
  command -v mvn >/dev/null || debian maven
  rm -rf "$2"
  mvn -q -B -f "$1" dependency:copy-dependencies -DoutputDirectory="$2/lib"
  cp "$1" "$2/pom.xml"
}

# With names as arguments, only those scripts run.
for script in test/full/install.d/*.sh; do
  [[ $# = 0 || " $* " = *" $(basename "$script" .sh) "* ]] || continue
  # shellcheck source=/dev/null
  (source "$script")
done
