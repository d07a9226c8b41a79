/**
 * Returns the last index at which predicate is true, or -1. It is a binary search:
 * predicate must be true for a prefix of items, and false for the remainder.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} predicate
 * @returns {number}
 */
function findLastIndex(items, predicate) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (predicate(items[middle])) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low - 1;
}

/**
 * @param {number} value
 * @param {number} min It is the result if it exceeds max.
 * @param {number} max
 * @returns {number}
 */
function clampNumber(value, min, max) {
  return Math.max(min, Math.min(value, max));
}

/** @type {(count: number) => string} */
const formatCount = (count) => count.toLocaleString("en");

/** @type {(seconds: number) => string} */
const formatSeconds = (seconds) => `${seconds.toFixed(3)}s`;
