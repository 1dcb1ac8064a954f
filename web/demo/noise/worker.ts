import * as nd from 'nd4wasm';
import { serve } from '../shared/serve.js';
import { drawLandscape } from './landscape.js';
import { Sensor, type Settings } from './sensor.js';

const LONGEST_SIDE = 800;

let sensor: Sensor | undefined;

const decode = (file: File): Promise<ImageBitmap> =>
  createImageBitmap(file).catch(() => {
    const cause =
      file.size === 0 ? 'is empty' : 'is damaged, or not a picture this browser decodes';
    throw new Error(`“${file.name}” ${cause}. Try a JPEG, PNG or WebP.`);
  });

function pixelsOf(source: ImageBitmap | OffscreenCanvas): ImageData {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(source.width, source.height));
  const scaled = (side: number) => Math.max(1, Math.round(scale * side));
  const size = [scaled(source.width), scaled(source.height)] as const;
  const pen = new OffscreenCanvas(...size).getContext('2d')!;
  Object.assign(pen, { fillStyle: 'white', imageSmoothingQuality: 'high' });
  pen.fillRect(0, 0, ...size);
  pen.drawImage(source, 0, 0, ...size);
  return pen.getImageData(0, 0, ...size);
}

const tasks = {
  async open(file?: File) {
    const photo = pixelsOf(file ? await decode(file) : drawLandscape());
    sensor?.dispose();
    sensor = new Sensor(photo);
    return photo;
  },
  expose: (settings: Settings) => sensor?.expose(settings),
};

export type Tasks = typeof tasks;
serve(tasks, nd.init);
