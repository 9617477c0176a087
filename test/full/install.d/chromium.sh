# shellcheck shell=bash
# The browser that the console's tests drive.
command -v chromium >/dev/null || debian chromium fonts-dejavu-core
# The console's empty pages show curl commands, and a test runs them.
command -v curl >/dev/null || debian curl
