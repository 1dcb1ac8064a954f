// Serves the demos. Arguments go to Vite: `build` writes the static site into build/demo.
import { runTool } from './lib/process.js';

runTool('vite', [...process.argv.slice(2), '--config', 'web/demo/vite.config.js']);
