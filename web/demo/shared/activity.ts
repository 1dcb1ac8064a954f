// The strip that shows a job's progress and stop button, and then its outcome.
import { byId, html } from './dom.js';
import { reasonOf } from './format.js';
import { Stopped } from './remote.js';

export interface Progress {
  text: string;
  /** Left out when it is not known. */
  fraction?: number;
}

export class Activity {
  readonly #bar = html('progress');
  readonly #label = html('span');
  readonly #stop = html('button', {}, 'Stop');
  readonly #busy = html('div', { className: 'busy', hidden: true });
  readonly #outcome = html('p', { role: 'status' });
  readonly #root: HTMLElement;
  #latest = 0;

  constructor(id: string, stop?: () => unknown) {
    this.#stop.onclick = stop ?? null;
    this.#stop.hidden = !stop;
    this.#busy.append(this.#label, this.#bar, this.#stop);
    this.#root = byId(id);
    this.#root.append(this.#busy, this.#outcome);
  }

  readonly show = ({ text, fraction }: Progress): void => {
    this.#label.textContent = this.#bar.ariaLabel = text;
    if (fraction === undefined) this.#bar.removeAttribute('value');
    else this.#bar.value = fraction;
  };

  /** Shows the message that `job` gives or throws, unless a later job has started. */
  async run(text: string, job: () => Promise<string>): Promise<void> {
    const [turn, opener] = [++this.#latest, document.activeElement];
    this.show({ text });
    this.#setOutcome('busy', '');
    const running = job();
    // The focus must not be left on a control that is disabled, or about to vanish.
    if (opener?.matches(':disabled')) this.#stop.focus();
    const [outcome] = await Promise.allSettled([running]);
    if (turn !== this.#latest) return;
    if (document.activeElement === this.#stop && opener instanceof HTMLElement) opener.focus();
    if (outcome.status === 'fulfilled') this.say(outcome.value);
    else this.fail(outcome.reason);
  }

  say(message: string): void {
    this.#setOutcome('done', message);
  }

  fail(error: unknown): void {
    if (error instanceof Stopped) this.say('Stopped.');
    else this.#setOutcome('failed', reasonOf(error));
  }

  #setOutcome(state: 'busy' | 'done' | 'failed', message: string): void {
    this.#root.dataset.state = state;
    this.#busy.hidden = state !== 'busy';
    this.#outcome.textContent = message;
  }
}
