// The namespace nd.random.
export * from './generated/random.js';
export { seed } from './generator.js';
