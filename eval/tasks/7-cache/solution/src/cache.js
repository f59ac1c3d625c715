export class Cache {
  #entries = new Map();
  #loads = new Map();

  constructor({ max, ttlMs = Infinity, now = Date.now }) {
    Object.assign(this, { max, ttlMs, now });
  }

  has(key) {
    return this.#entries.get(key)?.expires > this.now();
  }

  get(key) {
    if (!this.has(key)) return undefined;
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    return entry.value;
  }

  set(key, value) {
    for (const each of this.#entries.keys()) if (each === key || !this.has(each)) this.#entries.delete(each);
    this.#entries.set(key, { value, expires: this.now() + this.ttlMs });
    if (this.#entries.size > this.max) this.#entries.delete(this.#entries.keys().next().value);
  }

  async fetch(key, load) {
    if (this.has(key)) return this.get(key);
    if (!this.#loads.has(key)) this.#loads.set(key, load(key));
    try {
      const value = await this.#loads.get(key);
      this.set(key, value);
      return value;
    } finally {
      this.#loads.delete(key);
    }
  }
}
