const rowsOf = (tables, name) => Object.values(tables[name] ?? {});

/** The first takes a file from version 1 to 2, and so on. */
const MIGRATIONS = [
  function addTaxClasses(tables) {
    for (const product of rowsOf(tables, "products")) product.taxClass = "standard";
  },
  function addAgreedPricesAndCards(tables) {
    for (const customer of rowsOf(tables, "customers")) Object.assign(customer, { prices: {}, card: null });
  },
];

export const VERSION = MIGRATIONS.length + 1;

export function migrate({ version, tables }) {
  if (version > VERSION) throw new Error(`The data is of version ${version}, and this program reads up to ${VERSION}`);
  for (const step of MIGRATIONS.slice(version - 1)) step(tables);
  return { version: VERSION, tables };
}
