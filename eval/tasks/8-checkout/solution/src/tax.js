export const tax = (cents, region) => Math.round((cents * ({ uk: 2000, ca: 725 }[region] ?? 0)) / 10_000);
