// The default photo: a lake at dusk, with smooth gradients and deep shadows that show noise well.

const [WIDTH, HEIGHT, SHORE] = [720, 540, 350];
const SKY = ['#14204d', '#4b3f8c', '#d9647a', '#ffb067', '#ffe6a8'];
const RIDGES = ['#b0608a', '#74467f', '#3f3263', '#1b1c3a'];

/** Waves of halving size, folded so that they come to peaks. */
const ruggedness = (x: number, seed: number): number =>
  [1, 2.1, 4.3, 8.9, 18.7, 39].reduce(
    (sum, pitch) => sum + (1 - Math.abs(Math.sin((pitch * x) / 170 + seed * pitch))) / pitch,
    0,
  );

export function drawLandscape(): OffscreenCanvas {
  const canvas = new OffscreenCanvas(WIDTH, HEIGHT);
  const pen = canvas.getContext('2d', { willReadFrequently: true })!;
  const fill = (gradient: CanvasGradient, colors: string[]) => {
    colors.forEach((color, i) => gradient.addColorStop(i / (colors.length - 1), color));
    pen.fillStyle = gradient;
    pen.fillRect(0, 0, WIDTH, HEIGHT);
  };
  fill(pen.createLinearGradient(0, 0, 0, SHORE - 40), SKY);
  const sun = [0.6 * WIDTH, 190] as const;
  fill(pen.createRadialGradient(...sun, 0, ...sun, 200), ['#ffe2a8e0', '#ffb06750', '#ffb06700']);
  fill(pen.createRadialGradient(...sun, 36, ...sun, 39), ['#fffdf2', '#fffdf200']);

  RIDGES.forEach((color, i) => {
    pen.fillStyle = color;
    pen.beginPath();
    pen.moveTo(0, SHORE);
    for (let x = 0; x <= WIDTH; x += 2) {
      const valley = 0.45 + Math.abs(x - sun[0]) / 420;
      pen.lineTo(x, SHORE - 75 + 25 * i - (80 - 13 * i) * valley * ruggedness(x, 1.7 * i + 1));
    }
    pen.lineTo(WIDTH, SHORE);
    pen.fill();
  });

  const above = pen.getImageData(0, 0, WIDTH, SHORE);
  for (let depth = 0; depth < HEIGHT - SHORE; depth++) {
    const row = SHORE - 1 - Math.floor(1.5 * depth);
    const ripple = Math.round((Math.sin(depth * 0.9) + Math.sin(depth * 0.37)) * (1 + depth / 40));
    // Unshifted first, to fill the edge that the ripple leaves bare.
    for (const x of [0, ripple]) pen.putImageData(above, x, SHORE + depth - row, 0, row, WIDTH, 1);
  }
  Object.assign(pen, { fillStyle: '#e0c4c0', globalCompositeOperation: 'multiply' });
  pen.fillRect(0, SHORE, WIDTH, HEIGHT);
  return canvas;
}
