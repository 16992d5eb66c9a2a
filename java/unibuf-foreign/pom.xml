<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.unibuf</groupId>
    <artifactId>unibuf-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>unibuf-foreign</artifactId>

  <name>unibuf-foreign</name>
  <description>unibuf's guarded views as MemorySegments, for JDK 22 and later.</description>

  <properties>
    <maven.compiler.release>22</maven.compiler.release>
    <jdk.flags>--enable-native-access=ALL-UNNAMED</jdk.flags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.unibuf</groupId>
      <artifactId>unibuf</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.unibuf</groupId>
      <artifactId>unibuf-junit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>${junit.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>${jdk.flags}</argLine>
          <useModulePath>false</useModulePath>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <useModulePath>false</useModulePath>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
