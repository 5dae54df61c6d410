<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.holdfast</groupId>
    <artifactId>holdfast-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>integrity-guard</artifactId>
  <description>Seals, hash chains, bit attribution, decision gates, receipts and guarded memory.</description>

  <dependencies>
    <dependency>
      <groupId>org.tukaani</groupId>
      <artifactId>xz</artifactId>
      <version>1.13</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
