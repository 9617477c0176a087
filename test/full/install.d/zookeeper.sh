# Apache ZooKeeper's jars, in .cache/zookeeper/lib.
if ! cmp -s test/full/zookeeper/pom.xml .cache/zookeeper/pom.xml; then
  command -v mvn >/dev/null || debian maven
  rm -rf .cache/zookeeper
  mvn -q -B -f test/full/zookeeper/pom.xml dependency:copy-dependencies -DoutputDirectory="$PWD/.cache/zookeeper/lib"
  cp test/full/zookeeper/pom.xml .cache/zookeeper/
fi
