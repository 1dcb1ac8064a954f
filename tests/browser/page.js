import { runFiveOps } from './five-ops.js';
import * as nd from './package/dist/index.js';

const results = await runFiveOps(nd, new URL('core-ops.pb', import.meta.url)).catch(String);
document.body.append(
  Object.assign(document.createElement('output'), { value: JSON.stringify(results) }),
);
