// How often a live page asks again.

const REFRESH_MS = 5000;
/** A slow report waits this many times as long as it took, so that an open tab cannot keep the store busy. */
const REST_FACTOR = 20;

/** It ends only while the tab can be seen, since a hidden one gets no frames.
 * @param {number} started When the last request began, by `performance.now()`. */
export function restAfter(started, least = REFRESH_MS) {
  const milliseconds = Math.max(least, Math.min(60_000, REST_FACTOR * (performance.now() - started)));
  return new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), milliseconds));
}
