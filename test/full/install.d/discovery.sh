# shellcheck shell=bash
# dig, Prometheus, and the Spring and Dubbo programs of test/full/discovery, in .cache/discovery.
sources=$PWD/test/full/discovery
built=$PWD/.cache/discovery
mkdir -p "$built"

command -v dig >/dev/null || debian bind9-dnsutils

# Unpacked and not installed, because installing it starts a service.
if [ ! -x "$built/prometheus/usr/bin/prometheus" ]; then
  if [ "$(id -u)" = 0 ]; then apt-get update -qq; else sudo apt-get update -qq; fi
  download=$(mktemp -d)
  (cd "$download" && apt-get download -qq prometheus)
  dpkg-deb --extract "$download"/prometheus_*.deb "$built/prometheus"
  rm -r "$download"
fi

command -v javac >/dev/null || debian default-jdk-headless
for program in spring dubbo; do
  maven_jars "$sources/$program/pom.xml" "$built/$program"
  if [ ! -e "$built/$program/compiled" ] || [ -n "$(find "$sources/$program" -newer "$built/$program/compiled")" ]; then
    javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -proc:none -parameters -nowarn \
      -cp "$built/$program/lib/*" -d "$built/$program/classes" "$sources/$program"/*.java
    touch "$built/$program/compiled"
  fi
done
