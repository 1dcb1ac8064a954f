import * as nd from 'nd4wasm';
import type { Progress } from '../shared/activity.js';
import type { Picked } from '../shared/files.js';
import { serve } from '../shared/serve.js';
import { Conversation } from './conversation.js';
import { openChatModel } from './open.js';

export interface Answer {
  text: string;
  /** Not known after only one token. */
  tokensPerSecond: number | undefined;
  firstTokenMs: number;
  length: number;
  heapBytes: number;
}

const [MOST_TOKENS, LONGEST_ANSWER] = [2048, 400];
const SYSTEM = '<|im_start|>system\nYou are a helpful assistant.';

let opened: Awaited<ReturnType<typeof openChatModel>> | undefined;
let conversation: Conversation | undefined;
/** The last token of an answer that was cut short, which the model has not read yet. */
let unread: number[] = [];
let isStopped = false;

/** Lets the message to stop arrive. A timer would wait for 4 ms. */
const pause = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(0);
  });

function clear(): void {
  conversation?.dispose();
  [conversation, unread] = [undefined, []];
}

const tasks = {
  /** A model that fails to open leaves the last one in place. */
  async load(files: Picked[] | undefined, report: (progress: Progress) => void) {
    const next = await openChatModel(files, report);
    clear();
    opened?.model.dispose();
    opened = next;
    return { path: next.path, heapBytes: nd.memory().heapBytes };
  },

  /** Returns why the answer ended. */
  async answer(message: string, report: (answer: Answer) => void): Promise<string> {
    const { model, tokenizer, headSize } = opened!;
    const chat = (conversation ??= new Conversation(model, headSize));
    const turn = `<|im_end|>\n<|im_start|>user\n${message}<|im_end|>\n<|im_start|>assistant\n`;
    const [end] = tokenizer.encode('<|im_end|>').ids;
    let input = [...unread, ...tokenizer.encode(chat.tokens.length > 0 ? turn : SYSTEM + turn).ids];
    if (chat.tokens.length + input.length >= MOST_TOKENS) {
      throw new Error(
        `A chat holds at most ${MOST_TOKENS} tokens. Start a new one, or write less.`,
      );
    }
    const [said, times]: [number[], number[]] = [[], [performance.now()]];
    for (isStopped = false; !isStopped; await pause()) {
      const token = chat.next(input, said);
      input = unread = token === end ? [] : [token];
      if (token === end) return '';
      said.push(token);
      times.push(performance.now());
      report({
        text: tokenizer.decode(said),
        tokensPerSecond:
          said.length > 1 ? (1000 * (said.length - 1)) / (times.at(-1)! - times[1]!) : undefined,
        firstTokenMs: times[1]! - times[0]!,
        length: chat.tokens.length,
        heapBytes: nd.memory().heapBytes,
      });
      if (said.length >= LONGEST_ANSWER || chat.tokens.length >= MOST_TOKENS)
        return 'The answer was cut short.';
    }
    return 'Stopped.';
  },

  stop: () => void (isStopped = true),
  clear,
};

export type Tasks = typeof tasks;
serve(tasks, nd.init);
