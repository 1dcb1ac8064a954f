// The namespace nd.image.
export * from './generated/image.js';
export { fromPixels, type Pixels, toPixels } from './array/pixels.js';
