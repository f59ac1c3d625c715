export class Stock {
  #counts = new Map();
  count = (sku) => this.#counts.get(sku) ?? 0;
  add = (sku, count) => this.#counts.set(sku, this.count(sku) + count);

  take(lines) {
    const after = new Map(this.#counts);
    for (const { sku, count } of lines) {
      if (!Number.isInteger(count) || count < 1) throw new RangeError(`Bad count of ${sku}`);
      after.set(sku, (after.get(sku) ?? 0) - count);
      if (after.get(sku) < 0) throw new Error(`Not enough ${sku}`);
    }
    this.#counts = after;
  }
}
