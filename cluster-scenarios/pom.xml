<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.holdfast</groupId>
    <artifactId>holdfast-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>cluster-scenarios</artifactId>
  <description>Runs real nodes through seeded faults, and checks their history.</description>

  <dependencies>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>fault-injection</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>persistence-plugin</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
