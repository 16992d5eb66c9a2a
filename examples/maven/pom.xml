<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>com.example</groupId>
  <artifactId>vectors</artifactId>
  <version>1.0-SNAPSHOT</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <unibuf.version>0.1.0</unibuf.version>

    <!-- The profiles below correct these. Your program needs the same flags in production. -->
    <native.access>--enable-native-access=ALL-UNNAMED</native.access>
    <incubator/>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.unibuf</groupId>
      <artifactId>unibuf</artifactId>
      <version>${unibuf.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.unibuf</groupId>
      <artifactId>unibuf-junit</artifactId>
      <version>${unibuf.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.6</version>
        <configuration>
          <argLine>${native.access} ${incubator}</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>jdk-17</id>
      <activation>
        <jdk>[17,18)</jdk>
      </activation>
      <properties>
        <incubator>--add-modules=jdk.incubator.foreign</incubator>
      </properties>
    </profile>
    <profile>
      <id>module-path</id>
      <activation>
        <file>
          <exists>src/main/java/module-info.java</exists>
        </file>
      </activation>
      <properties>
        <native.access>--enable-native-access=dev.unibuf</native.access>
      </properties>
    </profile>
  </profiles>
</project>
