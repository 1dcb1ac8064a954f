/**
 * Solves a·x = b by Gaussian elimination with partial pivoting, as one would without a library.
 * `report` gets the fraction of the work that is done.
 */
export function plainSolve(a: Float64Array, b: Float64Array, report?: (done: number) => void) {
  const n = b.length;
  const rows = Array.from(b, (last, i) => {
    const row = new Float64Array(n + 1).fill(last, n);
    row.set(a.subarray(i * n, (i + 1) * n));
    return row;
  });
  for (let k = 0; k < n; k++) {
    if (k % 32 === 0) report?.(1 - (1 - k / n) ** 3);
    let best = k;
    for (let i = k + 1; i < n; i++)
      if (Math.abs(rows[i]![k]!) > Math.abs(rows[best]![k]!)) best = i;
    [rows[k], rows[best]] = [rows[best]!, rows[k]!];
    for (let i = k + 1; i < n; i++) eliminate(rows[i]!, rows[k]!, k, n);
  }
  const x = new Float64Array(n);
  for (let i = n - 1; i >= 0; i--) {
    const row = rows[i]!;
    let rest = row[n]!;
    for (let j = i + 1; j < n; j++) rest -= row[j]! * x[j]!;
    x[i] = rest / row[i]!;
  }
  return x;
}

function eliminate(row: Float64Array, pivotRow: Float64Array, k: number, n: number): void {
  const multiple = row[k]! / pivotRow[k]!;
  for (let j = k + 1; j <= n; j++) row[j]! -= multiple * pivotRow[j]!;
}
