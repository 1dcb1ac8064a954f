import { it } from 'node:test';
import { forSeeds } from '../support/random-arrays.js';
import { checkRandomProgram } from '../support/random-programs.js';

it('small random programs agree eagerly, interpreted and emitted', () =>
  forSeeds(600, (chance) => checkRandomProgram(chance, { maxSize: 1000 })));

it('so do those that are large enough for threads', () => forSeeds(60, checkRandomProgram));
