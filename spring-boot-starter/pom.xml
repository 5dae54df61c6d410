<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.holdfast</groupId>
    <artifactId>holdfast-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>holdfast-spring-boot-starter</artifactId>
  <description>Runs Holdfast inside a Spring Boot 3.5 or 4 application.</description>

  <properties>
    <!-- The oldest line that it supports, which its tests run on. The example's tests run it on the newest. -->
    <oldest-boot.version>3.5.16</oldest-boot.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>agent-session</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>operator-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-autoconfigure</artifactId>
      <version>${oldest-boot.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-actuator</artifactId>
      <version>${oldest-boot.version}</version>
      <optional>true</optional>
    </dependency>
    <!-- Where Boot 4 has its health types. -->
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-health</artifactId>
      <version>${spring-boot.version}</version>
      <optional>true</optional>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-jdbc</artifactId>
      <version>6.2.19</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.opentelemetry</groupId>
      <artifactId>opentelemetry-api</artifactId>
      <version>${opentelemetry.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-test</artifactId>
      <version>${oldest-boot.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>fault-injection</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-actuator-autoconfigure</artifactId>
      <version>${oldest-boot.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>persistence-plugin</artifactId>
      <scope>test</scope>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
      <version>1.6.10</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- An application on Boot 3 does not have it. -->
          <classpathDependencyExcludes>org.springframework.boot:spring-boot-health</classpathDependencyExcludes>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
