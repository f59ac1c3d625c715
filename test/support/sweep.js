/** Set by `npm run test:release`, which makes the whole sweep and the long soak. Other runs make a sample of each. */
export const IS_RELEASE = process.env.TEST_FOR_RELEASE === "1";

/**
 * Tries a kill at an unbroken run's writes, three at a time, with a power cut too for those to git. Unless this is for a
 * release, only `sampleSize` are tried, evenly spread. `attempt(fault)` gives whether the run was killed. This gives the
 * share that were.
 */
export async function sweep(writes, sampleSize, attempt) {
  const faults = writes.flatMap((what, index) => [
    { write: index + 1 },
    ...(what.startsWith("git") ? [{ write: index + 1, power: true }] : []),
  ]);
  const [kills, powerCuts] = [faults.filter(({ power }) => !power), faults.filter(({ power }) => power)];
  const queue = IS_RELEASE ? faults : [...spread(kills, sampleSize / 2), ...spread(powerCuts, sampleSize / 2)];
  const planned = queue.length;
  let killed = 0;
  const work = async () => {
    for (let fault = queue.shift(); fault; fault = queue.shift()) if (await attempt(fault)) killed++;
  };
  await Promise.all([work(), work(), work()]);
  console.log(`${writes.length} writes, ${powerCuts.length} of them to git; ${killed} kills`);
  return killed / planned;
}

function spread(items, count) {
  return Array.from(
    { length: Math.min(count, items.length) },
    (_, index) => items[Math.floor(((index + 0.5) * items.length) / Math.min(count, items.length))],
  );
}
