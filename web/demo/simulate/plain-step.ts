type Fields = Float32Array[];

/** From one pair of n × n fields into another. */
export function plainStep(from: Fields, to: Fields, n: number, feed: number, kill: number) {
  const [u, v, nextU, nextV] = [from[0]!, from[1]!, to[0]!, to[1]!];
  for (let y = 0; y < n; y++) {
    const up = (y === 0 ? n - 1 : -1) * n;
    const down = (y === n - 1 ? 1 - n : 1) * n;
    for (let x = 0, i = y * n; x < n; x++, i++) {
      const left = x === 0 ? i + n - 1 : i - 1;
      const right = x === n - 1 ? i + 1 - n : i + 1;
      const a = u[i]!;
      const b = v[i]!;
      const nearU = u[i + up]! + u[i + down]! + u[left]! + u[right]!;
      const nearV = v[i + up]! + v[i + down]! + v[left]! + v[right]!;
      const eaten = a * b * b;
      nextU[i] = a + 0.2 * (nearU - 4 * a) - eaten + feed * (1 - a);
      nextV[i] = b + 0.1 * (nearV - 4 * b) + eaten - (feed + kill) * b;
    }
  }
}
