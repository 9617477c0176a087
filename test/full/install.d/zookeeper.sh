# Apache ZooKeeper's jars, in .cache/zookeeper/lib.
maven_jars test/full/zookeeper/pom.xml "$PWD/.cache/zookeeper"
