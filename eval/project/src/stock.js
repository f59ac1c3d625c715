export class Stock {
  #counts = new Map();

  add(sku, count) {
    this.#counts.set(sku, this.count(sku) + count);
  }

  count(sku) {
    return this.#counts.get(sku) ?? 0;
  }

  /** Takes an order's lines out of stock. */
  take(lines) {
    for (const { sku, count } of lines) {
      if (this.count(sku) < count) throw new Error(`Not enough ${sku}`);
      this.add(sku, -count);
    }
  }
}
