/** The same numbers in (0, 1) on every run. */
export function seededRandom(seed = 1) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** Draws 1 to `count`, each with a weight of 1 / n^0.99. */
export function zipf(count: number, random = seededRandom()) {
  const cumulative = new Float64Array(count);
  for (let n = 0; n < count; n++) cumulative[n] = (cumulative[n - 1] ?? 0) + (n + 1) ** -0.99;
  return () => {
    const point = random() * cumulative[count - 1];
    let [low, high] = [0, count - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (cumulative[middle] < point) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}
