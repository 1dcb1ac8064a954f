import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertSameArray, numbersOf } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const [HEADS, SIZE, LAYERS] = [2, 32, 3];
const LAYER_NUMBERS = Array.from({ length: LAYERS }, (_, i) => i);
const PRESENT = LAYER_NUMBERS.map((i) => `present${i}`);

const noise = (seed, ...shape) =>
  nd.random.normal(shape, 0, 1, { seeds: [seed], dtype: 'float32' });

/** Each layer's keys are its values too. The sizes of the cache choose a row of `places`. */
function layers(sd, x, pasts) {
  const presents = [];
  for (const [i, past] of pasts.entries()) {
    const dense = (input, seed) =>
      nd.tanh(
        input.matmul(sd.constant(`w${i}.${seed}`, noise(9 * i + seed, SIZE, SIZE))).divide(6),
      );
    const [query, added] = [dense(dense(x, 1), 2), dense(x, 3)];
    const all = nd.concat([past, added], 2);
    const place = nd.take(sd.get('places'), nd.shape(all).slice(2), 0);
    const scores = query.matmul(nd.swapaxes(all, 2, 3)).multiply(place);
    x = dense(nd.nn.softmax(scores).matmul(all), 4).multiply(sd.get('gain')).add(x);
    presents.push(all);
  }
  return [x, ...presents];
}

function decoder({ branches = false } = {}) {
  const sd = new nd.SameDiff();
  const placeholder = (name) =>
    sd.placeholder(name, { dtype: 'float32', shape: [null, HEADS, null, SIZE] });
  sd.constant('places', noise(99, 100));
  sd.variable('gain', noise(98, SIZE));
  const [x, pasts] = [placeholder('x'), LAYER_NUMBERS.map((i) => placeholder(`past${i}`))];
  const results = branches
    ? sd.ifCond(
        sd.placeholder('on', { dtype: 'bool', shape: [] }),
        () => layers(sd, x, pasts),
        () => [x.multiply(2), ...pasts],
      )
    : layers(sd, x, pasts);
  results.forEach((y, i) => nd.identity(y, { name: ['y', ...PRESENT][i] }));
  return sd;
}

const cacheOf = (length, batch = 1) =>
  LAYER_NUMBERS.map((i) => noise(i, batch, HEADS, length, SIZE));
const feedsOf = (x, cache, more) => ({
  x,
  ...Object.fromEntries(cache.map((past, i) => [`past${i}`, past])),
  ...more,
});

/** Gives the next cache, once the run has been checked against a plain one. */
function step(sd, cache, seed, { tokens = 1, more } = {}) {
  const feeds = feedsOf(noise(seed, cache[0].shape[0], HEADS, tokens, SIZE), cache, more);
  const [results, plain] = [true, false].map((optimize) =>
    sd.output(feeds, ['y', ...PRESENT], { optimize }),
  );
  for (const name in results) assertClose(results[name], numbersOf(plain[name]), { atol: 1e-5 });
  return PRESENT.map((name) => results[name]);
}

function steps(sd, cache, count, options) {
  for (let i = 0; i < count; i++) cache = step(sd, cache, i, options);
  return cache;
}

describe('a graph whose cache is fed back', () => {
  it('stays right over many tokens, prompts and batches', () => {
    const sd = decoder();
    steps(sd, step(sd, cacheOf(0), 1, { tokens: 3 }), 70);
    steps(sd, step(sd, cacheOf(0), 2, { tokens: 40 }), 8);
    steps(sd, cacheOf(30, 2), 8, { tokens: 2 });
    for (let batch = 1; batch < 9; batch++) step(sd, cacheOf(40 + batch, batch), batch);
    steps(sd, cacheOf(33), 8);
  });

  it('stays right inside a branch', () => {
    const sd = decoder({ branches: true });
    let cache = steps(sd, cacheOf(32), 8, { more: { on: true } });
    cache = steps(sd, cache, 2, { more: { on: false } });
    steps(sd, cache, 8, { more: { on: true } });
  });

  it('sees a variable change', () => {
    const sd = decoder();
    const cache = steps(sd, cacheOf(32), 8);
    sd.get('gain').assign(noise(5, SIZE));
    steps(sd, cache, 2);
  });

  it('names the layer that fails, and goes on', () => {
    const sd = decoder();
    const cache = steps(sd, cacheOf(32), 8);
    const feeds = feedsOf(noise(1, 1, HEADS, 1, SIZE), cache.with(2, cacheOf(100)[2]));
    const messageOf = (optimize) => {
      try {
        sd.output(feeds, ['y', ...PRESENT], { optimize });
      } catch (error) {
        return error.message;
      }
    };
    assert.match(messageOf(true), /101/);
    assert.equal(messageOf(true), messageOf(false));
    steps(sd, cache, 2);
  });
});

describe('a cache that grows in place', () => {
  const grower = () => {
    const sd = new nd.SameDiff();
    const [past, x] = ['past', 'x'].map((name) => sd.placeholder(name, { dtype: 'float32' }));
    nd.concat([past, x], 2, { name: 'present' });
    return (cache, value) => {
      const added = nd.full([1, cache.shape[1], 1, SIZE], value, 'float32');
      const { present } = sd.output({ past: cache, x: added });
      nd.scope(() => assertSameArray(present, nd.concat([cache, added], 2)));
      added.dispose();
      return present;
    };
  };

  it('takes no more memory for a token, and frees it all', () => {
    const [grow, start] = [grower(), noise(1, 1, HEADS, 400, SIZE)];
    const before = nd.memory().bytes;
    const caches = [grow(start, 0)];
    const withRoom = nd.memory().bytes;
    for (let i = 1; i < 50; i++) caches.push(grow(caches.at(-1), i));
    assert.equal(nd.memory().bytes, withRoom);
    for (const cache of caches) cache.dispose();
    assert.equal(nd.memory().bytes, before);
  });

  it('keeps each continuation apart', () => {
    const grow = grower();
    const past = grow(noise(1, 1, HEADS, 40, SIZE), 0);
    const [first, second] = [grow(past, 1), grow(past, 2)];
    const third = grow(first, 3);
    third.dispose();
    const [fourth, fifth] = [grow(first, 4), grow(past, 5)];
    const tails = [first, second, fourth, fifth].map((x) => x.slice('0, 0, 40:, 0').toArray());
    assert.deepEqual(tails, [
      [0, 1],
      [0, 2],
      [0, 1, 4],
      [0, 5],
    ]);
  });

  const WRITES = {
    assign: (x) => x.slice(':, :, :2').assign(7),
    out: (x) => nd.add(x, 1, { out: x }),
    withData: (x) => x.withData((view) => view.fill(7)),
    'a compiled function': (x) => nd.jit((y) => void y.assign(y.add(1)))(x),
    'an updater': (x) =>
      nd.updaters.sgd({ learningRate: 0.5 }).update({ x }, { x: nd.onesLike(x) }),
  };
  for (const [name, write] of Object.entries(WRITES)) {
    it(`keeps the others' values when one is written by ${name}`, () => {
      for (const heads of [1, HEADS]) {
        for (const written of [0, 1]) {
          const grow = grower();
          const past = grow(noise(1, 1, heads, 40, SIZE), 0);
          const pair = [past, grow(past, 1)];
          const [expected, view] = [pair.map((x) => nd.copy(x)), pair[written].slice('0, 0, 0')];
          for (const each of [pair, expected]) write(each[written]);
          pair.forEach((x, i) => assertSameArray(x, expected[i]));
          assertSameArray(view, expected[written].slice('0, 0, 0'));
          for (const x of pair) grow(x, 2);
        }
      }
    });
  }
});
