/** One page of a list. Pages count from 1. */
export function paginate(items, page, size) {
  return { items: items.slice((page - 1) * size, page * size), pages: Math.floor(items.length / size) };
}
