import { expect, test } from "vitest";
import { actsOutside, commandsIn, hidesMore, isWellFormed, pipelinesIn, stagesOf } from "../src/text/shell.ts";

test.each([
  ["a && b || c; d | e", ["a", "b", "c", "d", "e"]],
  ["a 'x && y' \"; z\" 2>&1", ["a 'x && y' \"; z\" 2>&1"]],
  ["# it's a script\na \\\n--long &&\n  b # it's done\n\nc#d\n", ["a --long", "b", "c#d"]],
  ["a\\ #b; c", ["a\\ #b", "c"]],
  ["cat <<'END' > f\nb; c\nEND\nd", ["cat  > f", "d"]],
])("%j holds %j", (line, commands) => {
  expect(commandsIn(line)).toEqual(commands);
});

test("a stage's words start at its program, and a pipeline can be kept whole", () => {
  expect(stagesOf("CI=1 npm test -- 'a b' > log")[0].words).toEqual(["npm", "test", "--", "a b"]);
  expect(pipelinesIn("a | b && c")).toEqual(["a | b", "c"]);
});

test.each(["a 'b", "a &&", "| a", "A=1", ""])("%j is not well formed", (line) => {
  expect(isWellFormed(line)).toBe(false);
});

test.each(["a $(b; c)", "a `b`", "a > ../b", `a $${"{b:- #}"}; c`])("%j does more than it shows", (line) => {
  expect(hidesMore(line)).toBe(true);
});

test.each([
  ["make pre-push", false],
  ["npm run check-deploy", false],
  ["make -C web-push test", false],
  ["make -C web docker-push", true],
  ["make checkout-deploy", true],
  ["make testpypi-publish", true],
  ["make test-deploy", false],
])("whether `%s` acts outside its worktree is %s", (line, expected) => {
  expect(actsOutside(line)).toBe(expected);
});
