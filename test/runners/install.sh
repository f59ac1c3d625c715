#!/bin/sh
# Installs the runners that come from a registry. Go, Rust, Maven and make must be on PATH.
set -eu
cd "$(dirname "$0")"
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
mkdir -p .tools
[ -x .tools/venv/bin/pytest ] || { python3 -m venv .tools/venv && .tools/venv/bin/pip install --quiet pytest; }
# One run with a test in it fetches all that Maven needs, so that the tests can run it offline.
if [ ! -d .tools/warm/target/surefire-reports ]; then
  mkdir -p .tools/warm/src/test/java
  cp maven/pom.xml .tools/warm
  echo 'public class WarmTest { @org.junit.Test public void runs() {} }' > .tools/warm/src/test/java/WarmTest.java
  mvn --batch-mode --quiet --file .tools/warm/pom.xml "-Dmaven.repo.local=$PWD/.tools/maven" test
fi
