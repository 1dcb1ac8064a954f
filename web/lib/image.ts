// The namespace nd.image.
export * from './generated/image.js';
export { fromPixels, type Pixels, toPixels, type ToPixelsOptions } from './array/pixels.js';
