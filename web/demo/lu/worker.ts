import * as nd from 'nd4wasm';
import { serve } from '../shared/serve.js';
import { factor } from './factor.js';
import { race } from './race.js';
import { readMatrix } from './read-matrix.js';
import type { DecimalMark } from './read-numbers.js';

const tasks = {
  factor({ text, decimalMark }: { text: string; decimalMark?: DecimalMark }) {
    const { values, reading } = readMatrix(text, decimalMark);
    return { reading, ...factor(values) };
  },
  race,
};

export type Tasks = typeof tasks;
serve(tasks, nd.init);
