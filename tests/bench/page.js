// The benchmark's entry in a page.
import { measureRows } from './measure.js';

globalThis.measureRows = (wanted, report) =>
  measureRows(import.meta.glob('./rows/*.js'), wanted, report);
