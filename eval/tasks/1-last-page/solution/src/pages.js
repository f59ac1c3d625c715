export function paginate(items, page, size) {
  return { items: items.slice((page - 1) * size, page * size), pages: Math.ceil(items.length / size) };
}
