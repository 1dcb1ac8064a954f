// The demos that download a model: search and chat.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { miniLmFolder, readMiniLm } from '../../scripts/lib/minilm.js';
import { tokenizerOf } from '../../web/examples/sentence-encoder.js';
import { needsChromium } from '../support/chromium.js';
import { button, downloaded, mockHub, outcome, pick, startSite } from '../support/demo-site.js';
import { runExported } from '../support/exported.js';
import * as nd from '../support/nd.js';
import { writeFolder } from '../support/saved-models.js';
import { LARGER_MODELS } from '../support/transformers.js';

/** A model that knows only which word follows which. */
async function tinyChatFiles() {
  const words = ['[UNK]', '<|im_start|>', '<|im_end|>', 'assistant', '<b>', 'hello'];
  const next = [0, 0, 0, 4, 5, 2];
  const sd = new nd.SameDiff();
  const ids = sd.placeholder('input_ids', { dtype: 'int64', shape: [1, null] });
  const mask = sd.placeholder('attention_mask', { dtype: 'int64', shape: [1, null] });
  const past = sd.placeholder('past_key_values.0.key', {
    dtype: 'float32',
    shape: [1, 1, null, 1],
  });
  nd.take(nd.oneHot(next, 64, { on: 99 }), ids, 0, { name: 'logits' });
  nd.concat([past, ids.astype('float32').reshape([1, 1, -1, 1])], 2, { name: 'present.0.key' });
  const tokenizer = {
    added_tokens: [1, 2].map((id) => ({ id, content: words[id], special: true })),
    normalizer: null,
    pre_tokenizer: { type: 'WhitespaceSplit' },
    post_processor: null,
    decoder: { type: 'WordPiece', prefix: '##' },
    model: {
      type: 'WordPiece',
      unk_token: '[UNK]',
      continuing_subword_prefix: '##',
      vocab: Object.fromEntries(words.map((word, id) => [word, id])),
    },
  };
  return {
    'config.json': JSON.stringify({ hidden_size: 1, num_attention_heads: 1 }),
    'tokenizer.json': JSON.stringify(tokenizer),
    'onnx/model_quantized.onnx': await nd.exportOnnx(sd, { inputs: [ids, mask, past] }),
  };
}

async function say(page, text) {
  await page.fill('#message', text);
  await page.press('#message', 'Enter');
}

describe('the demos of language models', needsChromium(), () => {
  let site;
  before(async () => (site = await startSite()));
  after(() => site.close());

  const skip = !process.env.ND4WASM_MODELS && 'it downloads a model: set ND4WASM_MODELS=1';

  it('searches by meaning, learns labels, and exports what it has learnt', { skip }, (t) =>
    site.visit('search', async (page) => {
      await mockHub(t, page, await miniLmFolder());
      await button(page, 'Download MiniLM').press('Enter');
      await outcome(page, /Ready/);
      await page.fill('#query', 'cannot sign in');
      await page
        .locator('#results tr:first-child', { hasText: /locked out|password|logged in/ })
        .waitFor();

      const added = 'The <i>postman</i> lost my package.';
      await page.fill('#sentences', `${await page.inputValue('#sentences')}\r\n\n ${added} `);
      const row = page.locator('#results tr', { hasText: added });
      await row.waitFor();
      await button(page, 'Fine-tune').press('Enter');
      await outcome(page, /Tuned on 9 labelled sentences/);
      assert.match(await row.locator('output').textContent(), /^delivery/);

      const feeds = tokenizerOf(String(await readMiniLm('tokenizer')))([added]);
      const [{ probabilities }] = await runExported(
        await downloaded(page, 'Download the ONNX'),
        feeds,
      );
      assert.equal(probabilities.argmax().item(), 1);

      await page.fill('#labels', 'billing');
      await button(page, 'Fine-tune').press('Enter');
      await outcome(page, /at least two sentences different labels/);
    }),
  );

  it('downloads only when asked, explains a failure, and keeps the files', (t) =>
    site.visit('chat', async (page) => {
      const folder = join(site.folder, 'tiny');
      writeFolder(folder, await tinyChatFiles());
      const hub = await mockHub(t, page, folder);
      await page.reload();
      await outcome(page, /It comes from/);
      assert.deepEqual(hub.requests, []);
      for (const [isDown, expected] of [
        [true, /Could not download config.json.*503/],
        [false, /is ready/],
      ]) {
        hub.isDown = isDown;
        await button(page, 'Download SmolLM2').press('Enter');
        await outcome(page, expected);
      }
      hub.isDown = true;
      await page.reload();
      await button(page, 'Download SmolLM2').press('Enter');
      await outcome(page, /is ready/);
    }));

  it('chats with a model from a folder, and keeps text as text', () =>
    site.visit('chat', async (page) => {
      const { 'tokenizer.json': tokenizer, ...others } = await tinyChatFiles();
      const folder = join(site.folder, 'chosen');
      writeFolder(folder, others);
      await pick(page, 'Choose a folder', folder);
      await outcome(page, /has no tokenizer.json/);
      writeFolder(folder, { 'tokenizer.json': tokenizer });
      await pick(page, 'Choose a folder', folder);
      await outcome(page, /is ready/);
      for (const text of ['<img src=x>', 'word '.repeat(150)]) await say(page, text);
      await page.locator('#log p:nth-child(4)', { hasText: 'hello' }).waitFor();
      assert.deepEqual((await page.locator('#log p').allTextContents()).slice(0, 2), [
        '<img src=x>',
        '<b> hello',
      ]);
      assert.match(await page.textContent('#memory'), /^\d+ MB$/);
      await say(page, 'word '.repeat(2000));
      await outcome(page, /at most 2048 tokens/, 'answer-activity');
    }));

  it(
    'streams the answers of SmolLM2, and stops',
    { skip: !LARGER_MODELS && 'it needs ND4WASM_PIPELINES' },
    (t) =>
      site.visit('chat', async (page) => {
        await mockHub(t, page, join(LARGER_MODELS, 'HuggingFaceTB/SmolLM2-135M-Instruct'));
        await button(page, 'Download SmolLM2').press('Enter');
        await outcome(page, /is ready/);
        await say(page, 'What is the capital of France?');
        await page.locator('#log', { hasText: 'Paris' }).waitFor();
        await say(page, 'Write a long story about that city.');
        await page.locator('#log p:nth-child(4)', { hasText: /\w+ \w+ \w+/ }).waitFor();
        await button(page.locator('#answer-activity'), 'Stop').press('Enter');
        await outcome(page, /Stopped/, 'answer-activity');
        assert.ok(Number(await page.textContent('#rate')) > 0);
      }),
  );
});
