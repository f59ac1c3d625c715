export function parseDuration(text) {
  const [whole, d = 0, h = 0, m = 0] = /^(?:(\d+)d ?)?(?:(\d+)h ?)?(?:(\d+)m)?$/i.exec(text) ?? [];
  if (!whole) throw new RangeError(`Not a duration: ${text}`);
  return d * 1440 + h * 60 + Number(m);
}

export function formatDuration(minutes) {
  if (!Number.isInteger(minutes) || minutes < 0) throw new RangeError(`Not a duration: ${minutes}`);
  const parts = [`${Math.floor(minutes / 1440)}d`, `${Math.floor(minutes / 60) % 24}h`, `${minutes % 60}m`];
  return parts.filter((part) => !part.startsWith("0")).join(" ") || "0m";
}
