# Spring Boot's and Spring Cloud's jars, in .cache/spring/lib.
command -v javac >/dev/null || debian default-jdk-headless
if ! cmp -s test/full/spring/pom.xml .cache/spring/pom.xml; then
  command -v mvn >/dev/null || debian maven
  rm -rf .cache/spring
  mvn -q -B -f test/full/spring/pom.xml dependency:copy-dependencies -DoutputDirectory="$PWD/.cache/spring/lib"
  cp test/full/spring/pom.xml .cache/spring/
fi
