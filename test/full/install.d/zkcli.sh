# ZooKeeper's own shell, and with it Java and keytool.
debian zookeeper
