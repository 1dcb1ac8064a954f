/** A check that values are near those expected, beside the largest of them. */
export function nearTo(expected, tolerance) {
  const limit = tolerance * expected.reduce((largest, x) => Math.max(largest, Math.abs(x)), 0);
  return (got) => {
    const wrong = expected.findIndex((x, i) => !(Math.abs(got[i] - x) <= limit));
    if (wrong >= 0) throw new Error(`element ${wrong} is ${got[wrong]}, not ${expected[wrong]}`);
  };
}
