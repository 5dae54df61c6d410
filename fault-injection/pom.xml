<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.holdfast</groupId>
    <artifactId>holdfast-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fault-injection</artifactId>
  <description>A test kit that damages real stores, to show what Holdfast detects and repairs.</description>

  <dependencies>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>agent-session</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>persistence-plugin</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>persistence-plugin</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.pekko</groupId>
      <artifactId>pekko-actor-testkit-typed_2.13</artifactId>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.langchain4j</groupId>
      <artifactId>langchain4j</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>campaigns</id>
      <activation>
        <property>
          <name>holdfast.tier</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <!-- The campaigns mostly hash, and only the optimizing compiler uses the CPU's SHA-256. -->
              <argLine>-Xmx1g -XX:+UseSerialGC --sun-misc-unsafe-memory-access=allow</argLine>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
