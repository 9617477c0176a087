# shellcheck shell=bash
# Other people's ZooKeeper clients, and the programs of test/full/clients built on them, in .cache/clients.
sources=$PWD/test/full/clients
built=$PWD/.cache/clients
mkdir -p "$built"

command -v javac >/dev/null || debian default-jdk-headless
maven_jars "$sources/curator/pom.xml" "$built/curator"
[ "$built/curator/Recipes.class" -nt "$sources/curator/Recipes.java" ] ||
  javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -nowarn -cp "$built/curator/lib/*" -d "$built/curator" \
    "$sources/curator/Recipes.java"

if ! cmp -s "$sources/requirements.txt" "$built/kazoo/requirements.txt"; then
  python3 -m pip --version >/dev/null 2>&1 || debian python3-pip
  rm -rf "$built/kazoo"
  python3 -m pip install -q --disable-pip-version-check --target "$built/kazoo" -r "$sources/requirements.txt"
  cp "$sources/requirements.txt" "$built/kazoo/"
fi

command -v go >/dev/null || debian golang-go
(cd "$sources/go" && CGO_ENABLED=0 go build -buildvcs=false -o "$built/with-go")

debian gcc libc6-dev libzookeeper-mt-dev
cc -Wall -o "$built/with-c" "$sources/with-c.c" -lzookeeper_mt
