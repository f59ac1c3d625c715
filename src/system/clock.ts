/** Time is passed in, so that a test can simulate a night in a moment. */
export interface Clock {
  now(): number;
  /** Calls back after `ms` in which the machine was awake, unless the returned function is called first. */
  after(ms: number, callback: () => void): () => void;
  /** How long the machine has slept, or this process was suspended, since it started. No limit on a job's work counts that time. */
  sleptMs?(): number;
}

const LOOK_MS = 500;
/** A busy process may be this late in looking at the time. A longer gap was a sleep. */
const LONGEST_GAP_MS = 3000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

let lookedAt: number | undefined;
let slept = 0;

/** Some systems' timers run on while they sleep and others' do not, so sleep is told by gaps in the time of day. */
export function sleptMs(): number {
  if (lookedAt === undefined) setInterval(sleptMs, LOOK_MS).unref();
  const gapMs = Date.now() - (lookedAt ?? Date.now());
  if (gapMs > LONGEST_GAP_MS) slept += gapMs - LOOK_MS;
  lookedAt = Date.now();
  return slept;
}

/** The time of day, less all sleep. The difference of two readings is time that was there to work in. */
export function awakeNow(): number {
  return Date.now() - sleptMs();
}

export function afterAwake(ms: number, callback: () => void): () => void {
  const dueAt = awakeNow() + ms;
  const wait = (leftMs: number): NodeJS.Timeout =>
    setTimeout(
      () => {
        if (awakeNow() >= dueAt - LOOK_MS) callback();
        else timer = wait(dueAt - awakeNow());
      },
      Math.min(leftMs, LONGEST_TIMER_MS),
    );
  let timer = wait(ms);
  return () => clearTimeout(timer);
}

export const systemClock: Clock = { now: () => Date.now(), after: afterAwake, sleptMs };

/** Calls back once `ms` of waking time pass with no `reset`. */
export function watchdog(ms: number, callback: () => void): { reset(): void; stop(): void } {
  let cancel: (() => void) | null = afterAwake(ms, callback);
  return {
    reset() {
      cancel?.();
      cancel &&= afterAwake(ms, callback);
    },
    stop() {
      cancel?.();
      cancel = null;
    },
  };
}
