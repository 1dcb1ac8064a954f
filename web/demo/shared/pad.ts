// A pad to draw on, by pointer or by keyboard.
import { BLUE } from './colors.js';

type Point = readonly [x: number, y: number];

const KEY_STEP = 16;
const ARROWS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** `pad` holds an <i> that marks the pen. The strokes go on the square canvas, which may be unseen. */
export function drawingPad(
  pad: HTMLElement,
  { canvas, penWidth }: { canvas: HTMLCanvasElement; penWidth: number },
  onChange: () => unknown,
) {
  const marker = pad.querySelector('i')!;
  const side = canvas.width;
  const pen = canvas.getContext('2d', { willReadFrequently: true })!;
  Object.assign(pen, { lineWidth: penWidth, lineCap: 'round', strokeStyle: BLUE });
  let at: Point = [side / 2, 2 * KEY_STEP];
  let isDown = false;

  function moveTo(to: Point): void {
    if (isDown) {
      pen.beginPath();
      pen.moveTo(...at);
      pen.lineTo(to[0] + 0.01, to[1]); // A line of no length would leave no dot.
      pen.stroke();
      onChange();
    }
    at = to;
    [marker.style.left, marker.style.top] = [
      `${(100 * to[0]) / side}%`,
      `${(100 * to[1]) / side}%`,
    ];
  }

  function setDown(down: boolean): void {
    isDown = pad.classList.toggle('down', down);
    moveTo(at);
  }

  function pointOf({ clientX, clientY }: PointerEvent): Point {
    const { left, top, width } = pad.getBoundingClientRect();
    return [((clientX - left) * side) / width, ((clientY - top) * side) / width];
  }

  pad.onpointerdown = (event) => {
    pad.setPointerCapture(event.pointerId);
    at = pointOf(event);
    setDown(true);
  };
  pad.onpointermove = (event) => {
    if (pad.hasPointerCapture(event.pointerId)) moveTo(pointOf(event));
  };
  pad.onlostpointercapture = pad.onblur = () => setDown(false);
  pad.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    const next = (axis: 0 | 1) => Math.min(Math.max(at[axis] + KEY_STEP * arrow![axis], 0), side);
    if (arrow) moveTo([next(0), next(1)]);
    else if (event.key === ' ') setDown(!isDown);
    else return;
    event.preventDefault();
  };
  moveTo(at);

  return {
    image: () => pen.getImageData(0, 0, side, side),
    clear(): void {
      pen.clearRect(0, 0, side, side);
      onChange();
    },
  };
}
