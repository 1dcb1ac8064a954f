import { describeFixtures } from '../support/graph-case.js';

describeFixtures('samediff');
