import { plot, type PlotOptions } from '@observablehq/plot';
import { byId } from './dom.js';

/** Gives a function that shows data in the element: at most once a frame, and at its width. */
export function chart<Data>(id: string, describe: (data: Data, width: number) => PlotOptions) {
  const box = byId(id);
  let latest: Data | undefined;
  let [frame, drawnWidth] = [0, 0];
  const draw = () => {
    const width = (drawnWidth = box.clientWidth);
    if (latest === undefined || width === 0) return;
    const style = { fontSize: '12px', fontFamily: 'inherit', overflow: 'visible' };
    box.replaceChildren(plot({ width, style, ...describe(latest, width) }));
  };
  const schedule = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  };
  new ResizeObserver(() => box.clientWidth !== drawnWidth && schedule()).observe(box);
  return (data: Data): void => {
    latest = data;
    schedule();
  };
}
