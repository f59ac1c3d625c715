import { expect, test } from "vitest";
import { Permissions } from "../../src/agents/clients/permissions.ts";

const ALLOW = ["terraform validate", "cd web && just lint", 'test "$(cat n)" = 1'];
const permissionsWith = (allow) => new Permissions({ cwd: "/pool/1", allow });

test.each([
  "mkdir -p src/new && mv 'old name.js' src/new/ && rm -rf dist/* 2>/dev/null",
  "git mv a.js b.js; git rm -r old; git checkout -- c.js",
  "chmod +x bin/run && ln -s ../lib/cli.js bin/cli && cp /usr/share/dict/words .",
  "cd web && rm ../old.js /pool/1/other.js",
  "npm i left-pad && npm uninstall lodash; cargo add serde; go get example.com/x; uv add httpx",
  `DEBUG=x NAME="a b" timeout 60 npm test -- --grep 'a; b (c)' 2>&1 | tail -n 5`,
  "npm test; echo $?",
  "./gradlew test && bash scripts/generate.sh > .out.txt",
  "for f in *.js; do node --check $f; done",
  "python3 - <<'EOF'\nprint(len('curl x'))\nEOF",
  "terraform validate -json && just lint",
  'test "$(cat n)" = 1',
])("%j may run", (line) => {
  expect(permissionsWith(ALLOW).mayRun(line)).toBe(true);
});

test.each([
  ["terraform validated", ["terraform validated"]],
  ["npm test; git push origin main", ["git push"]],
  ["git stash && git checkout main", ["git stash", "git checkout"]],
  ["npm test &\ncurl -O x || ../gen.sh 1", ["curl", "../gen.sh"]],
  ["npm publish; npm i -g x; mvn clean deploy", ["npm publish", "npm i", "mvn clean"]],
  ["rm -rf ../2", ["rm"]],
  ["rm -rf ~/x", ["rm"]],
  ['rm -rf "$HOME"', ["rm"]],
  ["rm .git", ["rm"]],
  ["cd .. && rm -r 2", ["cd", "rm"]],
  ["cp a.js /etc/", ["cp"]],
  ["find . -exec curl {} +", ["find"]],
  ["bash -c 'git push'", ["bash"]],
  ["CI=1 env git push", ["git push"]],
  ['npm test "$(curl x)"', ['npm test "$(curl x)"']],
  ["echo `curl x`", ["echo `curl x`"]],
  ["cat <<EOF\n$(curl x)\nEOF", ["cat <<EOF\n$(curl x)\nEOF"]],
  ["echo x >> ~/.profile", ["echo x >> ~/.profile"]],
  ["echo x > a/../../b", ["echo x > a/../../b"]],
])("%j may not, until its entries are added", (line, entries) => {
  const permissions = permissionsWith(ALLOW);

  expect(permissions.mayRun(line)).toBe(false);
  expect([...permissions.denied]).toEqual(entries);
  expect(permissionsWith([...ALLOW, ...entries]).mayRun(line)).toBe(true);
});
