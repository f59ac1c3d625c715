/** The candidate that takes the fewest edits to reach from `word`. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of candidates) {
    const edits = distance(word.toLowerCase().slice(0, 100), candidate.toLowerCase().slice(0, 100));
    if (!best || edits < best.edits) best = { candidate, edits };
  }
  return best?.candidate;
}

/** A sentence to append to an error, with its leading space, or nothing when there are no candidates. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = nearest(word, candidates);
  return match === undefined ? "" : ` Did you mean "${match}"?`;
}

/** Those of the candidates that `word` may be a slip for. */
export function alike(word: string, candidates: string[]): string[] {
  return candidates.filter((each) => distance(word.toLowerCase().slice(0, 100), each.toLowerCase()) <= each.length / 2);
}

function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((row[j] ?? 0) + (a[i] === b[j] ? 0 : 1), (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}
