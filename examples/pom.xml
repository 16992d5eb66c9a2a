<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.unibuf</groupId>
    <artifactId>unibuf-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>unibuf-examples</artifactId>

  <name>unibuf examples</name>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.unibuf</groupId>
      <artifactId>unibuf</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <profiles>
    <!-- The consumers' own builds stay minimal, so their sources are linted here. -->
    <profile>
      <id>lint</id>
      <dependencies>
        <dependency>
          <groupId>dev.unibuf</groupId>
          <artifactId>unibuf-junit</artifactId>
          <version>${project.version}</version>
        </dependency>
        <dependency>
          <groupId>org.junit.jupiter</groupId>
          <artifactId>junit-jupiter-api</artifactId>
          <version>${junit.version}</version>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <!-- From one folder down, which leaves their module descriptors out. -->
                  <compileSourceRoots>
                    <root>${project.build.sourceDirectory}</root>
                    <root>${project.basedir}/maven/src/main/java/com</root>
                    <root>${project.basedir}/maven/src/test/java/com</root>
                    <root>${repository.root}/gradle/src/main/java/com</root>
                    <root>${repository.root}/gradle/src/test/java/com</root>
                  </compileSourceRoots>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
