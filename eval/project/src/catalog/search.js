function wordsOf(text) {
  return (
    text
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? []
  );
}

/** Finds products by the beginnings of words. The index is in memory: it is built on first use, and then kept up. */
export function createSearch(app) {
  let wordsBySku = null;

  function index(product) {
    if (product.active) wordsBySku?.set(product.sku, wordsOf(`${product.sku} ${product.name}`));
    else wordsBySku?.delete(product.sku);
  }

  function reset() {
    wordsBySku = null;
  }

  function build() {
    wordsBySku = new Map();
    for (const product of app.products.list()) index(product);
  }

  function score(words, wanted) {
    if (!wanted.every((part) => words.some((word) => word.startsWith(part)))) return 0;
    return 1 + wanted.filter((part) => words.includes(part)).length;
  }

  /** Whole words come before mere beginnings. */
  function find(query) {
    if (!wordsBySku) build();
    const wanted = wordsOf(query);
    return [...wordsBySku]
      .map(([sku, words]) => ({ sku, points: score(words, wanted) }))
      .filter(({ points }) => points > 0)
      .sort((one, other) => other.points - one.points || one.sku.localeCompare(other.sku))
      .map(({ sku }) => app.products.get(sku));
  }

  return { index, reset, find };
}
