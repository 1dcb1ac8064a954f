// Runs the JavaScript tests against dist/. Arguments choose the files whose paths contain them.
import { filesUnder } from './lib/files.js';
import { run, stop } from './lib/process.js';

const wanted = process.argv.slice(2);
const files = filesUnder(['tests'], /\.test\.js$/).filter(
  (file) => wanted.length === 0 || wanted.some((part) => file.includes(part)),
);
if (files.length === 0) stop(`no test file matches ${wanted.join(' or ')}`);
run(process.execPath, ['--test', '--test-reporter=spec', ...files]);
