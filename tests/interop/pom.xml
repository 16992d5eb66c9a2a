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

  <artifactId>unibuf-interop-tests</artifactId>

  <name>unibuf interop tests</name>

  <!-- Every build compiles these tests. Only -Pinterop fetches the native jars, and runs them. -->
  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <jar.phase>none</jar.phase>

    <javacpp.version>1.5.13</javacpp.version>
    <javacpp.cuda.version>13.1-9.19-${javacpp.version}</javacpp.cuda.version>
    <jcuda.version>12.6.0</jcuda.version>
    <natives>linux-x86_64</natives>

    <interop.skip>true</interop.skip>
    <jdk.flags>--enable-native-access=ALL-UNNAMED</jdk.flags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.unibuf</groupId>
      <artifactId>unibuf</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>cuda</artifactId>
      <version>${javacpp.cuda.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda</artifactId>
      <version>${jcuda.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcublas</artifactId>
      <version>${jcuda.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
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
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <skip>${interop.skip}</skip>
          <argLine>${jdk.flags}</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>interop</id>
      <properties>
        <interop.skip>false</interop.skip>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.bytedeco</groupId>
          <artifactId>javacpp</artifactId>
          <version>${javacpp.version}</version>
          <classifier>${natives}</classifier>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.bytedeco</groupId>
          <artifactId>cuda</artifactId>
          <version>${javacpp.cuda.version}</version>
          <classifier>${natives}</classifier>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.jcuda</groupId>
          <artifactId>jcuda-natives</artifactId>
          <version>${jcuda.version}</version>
          <classifier>${natives}</classifier>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.jcuda</groupId>
          <artifactId>jcublas-natives</artifactId>
          <version>${jcuda.version}</version>
          <classifier>${natives}</classifier>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>jdk-17</id>
      <activation>
        <jdk>[17,18)</jdk>
      </activation>
      <properties>
        <jdk.flags>--add-modules jdk.incubator.foreign --enable-native-access=ALL-UNNAMED</jdk.flags>
      </properties>
    </profile>
  </profiles>
</project>
