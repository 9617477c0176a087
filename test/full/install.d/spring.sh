# Spring Boot's and Spring Cloud's jars, in .cache/spring/lib.
command -v javac >/dev/null || debian default-jdk-headless
maven_jars test/full/spring/pom.xml "$PWD/.cache/spring"
