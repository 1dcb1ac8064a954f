// The benchmark's entry in a page.
import './host.js';
import { measureRows } from './measure.js';

// jax-js takes this global to mean that it has threads.
delete globalThis.Worker;

globalThis.measureRows = (wanted, report) =>
  measureRows(import.meta.glob('./rows/*.js'), wanted, report);
