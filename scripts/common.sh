# shellcheck shell=bash
# Sourced by the other scripts. It keeps to bash 3.2, which is what macOS has.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jdk_cache=${XDG_CACHE_HOME:-$HOME/.cache}/unibuf
# shellcheck disable=SC2034 # The platforms of a release, for the scripts that source this.
rust_targets=(x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu x86_64-pc-windows-gnu)
# The linters for Python, shell and C++, and the folder of the cache that .ci/run installs them in.
linters=(ruff=0.16.9 mypy=2.3.0 shellcheck=0.11.0 clang-format=22.1.6)
linter_folder=linters$(printf -- '-%s' "${linters[@]#*=}")

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the java that Maven would use.
java_command() {
  echo "${JAVA_HOME:+$JAVA_HOME/bin/}java"
}

# need TOOL...: stops, saying what to install, unless each is there.
need() {
  local tool hint
  for tool; do
    case $tool in
      java) tool=$(java_command) hint="install JDK 17, or 21 or later, and check JAVA_HOME" ;;
      mvn) hint="install Maven 3.8 or later" ;;
      cargo) hint="install Rust with rustup" ;;
      ruff | mypy | shellcheck | clang-format) hint="run .ci/run once, or install ${linters[*]}" ;;
      *) hint="install it" ;;
    esac
    command -v "$tool" >/dev/null || die "$tool was not found: $hint."
  done
}

# run_linter TOOL ARGUMENT...: runs the version that .ci/run installed, or else the one on the PATH.
run_linter() {
  local PATH=$jdk_cache/$linter_folder/bin:$PATH
  need "$1"
  "$@"
}

# format_c ARGUMENT...: runs clang-format on all C, C++ and CUDA C.
format_c() {
  local files=() file
  while read -r file; do files+=("$file"); done < <(
    find benchmarks examples rust tests -name target -prune -o -type f \
      \( -name '*.[ch]' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh' -o -path '*/include/*' \) -print
  )
  run_linter clang-format "$@" "${files[@]}"
}

maven() {
  (cd "$root" && mvn --batch-mode --no-transfer-progress "$@")
}

# run_java ARGUMENT...: runs java with the flags that unibuf needs on that JDK.
# The backend comes first, so that a -Dunibuf.backend among the arguments wins.
run_java() {
  local flags=(--enable-native-access=ALL-UNNAMED "-Dunibuf.backend=${UNIBUF_BACKEND:-auto}")
  if [[ $("$(java_command)" -version 2>&1) == *'version "17'* ]]; then
    flags+=(--add-modules jdk.incubator.foreign)
  fi
  "$(java_command)" "${flags[@]}" "$@"
}

# built_jar MODULE: prints the path, from the root, of the jar that was last built there.
# A wildcard would also match the jars of earlier versions.
built_jar() {
  local built=$root/$1/target/maven-archiver/pom.properties
  [[ -f $built ]] || die "$1 is not built: run 'mvn -DskipTests package' in $root."
  echo "$1/target/$(sed -n 's/^artifactId=//p' "$built")-$(sed -n 's/^version=//p' "$built").jar"
}

# run_test_program CLASS [JVM_OPTION]... [ARGUMENT]...: runs a main class from the built suites.
run_test_program() {
  local main=$1 classes=$root/tests/target/test-classes library jvm=(-ea)
  shift
  while [[ ${1:-} == -[DX]* ]]; do
    jvm+=("$1")
    shift
  done
  need java
  library=$root/$(built_jar java/unibuf)
  [[ -d $classes ]] || die "the tests are not built: run 'mvn -DskipTests package' in $root."
  run_java "${jvm[@]}" -cp "$library:$classes" "$main" "$@"
}

# find_jdk VERSION: prints the home of an installed JDK of that version, or fails.
find_jdk() {
  local chosen=JAVA_HOME_$1 home
  for home in "${!chosen:-}" "${JAVA_HOME:-}" /usr/lib/jvm/* "$jdk_cache/jdk-$1/lib/jvm"; do
    if [[ -x $home/bin/javac ]] && grep -qs "^JAVA_VERSION=\"$1[.\"]" "$home/release"; then
      echo "$home"
      return
    fi
  done
  return 1
}

# Sets $scratch to a new folder that is deleted when the script ends.
make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}
