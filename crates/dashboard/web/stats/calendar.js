// Days and clock times in any zone. A wall time is a clock's reading, held as the instant at which UTC shows the same,
// so that adding days to it knows no daylight saving.

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** Throws for a zone that the browser does not know. @param {string} zone */
export function calendarOf(zone) {
  const numeric = /** @type {const} */ ("numeric");
  const fields = { year: numeric, month: numeric, day: numeric, hour: numeric, minute: numeric, second: numeric };
  const format = new Intl.DateTimeFormat("en", { ...fields, hourCycle: "h23", timeZone: zone });

  /** @param {Date | number} time */
  function wallOf(time) {
    const part = Object.fromEntries(format.formatToParts(time).map(({ type, value }) => [type, Number(value)]));
    return Date.UTC(
      part.year,
      part.month - 1,
      part.day,
      part.hour,
      part.minute,
      part.second,
      new Date(time).getUTCMilliseconds(),
    );
  }

  /** The first, if the clock shows it twice. If the clock skips it, as far past the gap. @param {number} wall */
  function instantOf(wall) {
    const [early, late] = [wall - DAY, wall + DAY].map((near) => wall - (wallOf(near) - near));
    return new Date(wallOf(early) !== wall && wallOf(late) === wall ? late : early);
  }
  return { zone, wallOf, instantOf };
}

/** @typedef {ReturnType<typeof calendarOf>} Calendar */

/** Like 2026-10-15. @param {number} wall */
export const dayOf = (wall) => new Date(wall).toISOString().slice(0, 10);

/** The midnight that begins a day, if there is such a day. @param {string} text */
export function midnightOf(text) {
  const wall = Date.parse(`${text}T00:00Z`);
  return /^2\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(wall) && dayOf(wall) === text ? wall : undefined;
}
