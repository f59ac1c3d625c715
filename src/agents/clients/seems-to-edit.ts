const EDIT =
  /(?:^|[\s;&|'"])(?:(?:sed|perl) -\w*i|(?:tee|mv|cp|rm|touch|patch|apply_patch|git apply) |--(?:write|fix)\b)|\s>>?\s*(?!\/dev\/)[\w./]|<</;

/** A guess, for the loop guard: a model that edits through the shell between two runs of a check is in no loop. */
export function seemsToEdit(line: string): boolean {
  return EDIT.test(line);
}
