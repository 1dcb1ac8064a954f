// The graph's card: a part of the graph at a time, so that its size cannot freeze the page.
import type { NodeInfo, NodeTime } from 'nd4wasm';
import { Activity } from '../shared/activity.js';
import { byId, html, showTexts } from '../shared/dom.js';
import { duration, rounded } from '../shared/format.js';
import { drawNodes, layouts } from './drawing.js';
import { capped, nodeLink, typeText } from './parts.js';
import type { Description } from './worker.js';

const PART_SIZE = 150;
const KEY_STEPS: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  Home: -Infinity,
  End: Infinity,
};

const activity = new Activity('graph-activity', () => layouts.stop());
const box = byId('graph');

/** Weights, and the nodes that only pass one on, would crowd out the ops. */
function withoutWeights(nodes: NodeInfo[]): NodeInfo[] {
  const weights = new Set<string>();
  for (const { name, op, inputs } of nodes) {
    const passesWeight = op === 'forward' && inputs.every((input) => weights.has(input));
    if (op === 'constant' || op === 'variable' || passesWeight) weights.add(name);
  }
  return weights.size < nodes.length ? nodes.filter(({ name }) => !weights.has(name)) : nodes;
}

export class GraphView {
  readonly #byName: Map<string, NodeInfo>;
  readonly #nodes: NodeInfo[];
  readonly #ends: Set<string>;
  readonly #unsupported: Set<string>;
  #times = new Map<string, number>();
  #selected = 0;
  /** The index of the first node that is drawn, or being laid out. */
  #first: number | undefined;
  #elements: SVGElement[] = [];

  constructor({ nodes, inputs, outputs, unsupported }: Description) {
    this.#byName = new Map(nodes.map((node) => [node.name, node]));
    this.#nodes = withoutWeights(nodes);
    this.#ends = new Set([...inputs, ...outputs].map(({ name }) => name));
    this.#unsupported = new Set(unsupported.map(({ node }) => node));

    byId('pager').hidden = this.#nodes.length <= PART_SIZE;
    byId('previous').onclick = () => this.#select(this.#partStart - PART_SIZE);
    byId('next').onclick = () => this.#select(this.#partStart + PART_SIZE);
    byId('find-form').onsubmit = (event) => {
      event.preventDefault();
      this.#findNext(byId<HTMLInputElement>('find').value.trim());
    };
    box.onkeydown = (event) => {
      if (!KEY_STEPS[event.key]) return;
      event.preventDefault();
      this.#select(this.#selected + KEY_STEPS[event.key]!);
    };
    this.#select(0);
  }

  showTimes(times: NodeTime[]): void {
    this.#times = new Map(times.map(({ node, ms }) => [node, ms]));
    this.#decorate();
    this.#showDetails();
  }

  readonly reveal = (name: string): void => {
    const index = this.#nodes.findIndex((node) => node.name === name);
    if (index < 0) return;
    box.focus();
    this.#select(index);
  };

  get #partStart(): number {
    return this.#selected - (this.#selected % PART_SIZE);
  }

  #findNext(text: string): void {
    const matches = ({ name, op }: NodeInfo) =>
      `${name}\n${op}`.toLowerCase().includes(text.toLowerCase());
    const later = this.#nodes.findIndex((node, i) => i > this.#selected && matches(node));
    const index = later < 0 ? this.#nodes.findIndex(matches) : later;
    activity.say(index < 0 ? `No name or op in the drawing contains “${text}”.` : '');
    if (index >= 0) this.#select(index);
  }

  #select(index: number): void {
    this.#selected = Math.max(Math.min(index, this.#nodes.length - 1), 0);
    this.#showDetails();
    if (this.#first === this.#partStart) this.#highlight();
    else void activity.run('Laying out', () => this.#drawPart());
  }

  async #drawPart(): Promise<string> {
    const first = (this.#first = this.#partStart);
    const part = this.#nodes.slice(first, first + PART_SIZE);
    const [from, to, all] = [first + 1, first + part.length, this.#nodes.length].map((n) =>
      rounded(n, 9),
    );
    showTexts({ part: `Nodes ${from} to ${to} of ${all}` });
    this.#elements = [];
    box.replaceChildren();
    if (part.length === 0) return 'The graph has no nodes.';
    const { picture, elements } = await drawNodes(part).catch((error) => {
      if (this.#first === first) this.#first = undefined;
      throw error;
    });
    elements.forEach((element, i) => (element.onclick = () => this.#select(first + i)));
    this.#elements = elements;
    box.replaceChildren(picture);
    this.#decorate();
    this.#highlight();
    return '';
  }

  #decorate(): void {
    const slowest = [...this.#times.values()].reduce((a, b) => Math.max(a, b), 0) || 1;
    this.#elements.forEach((element, i) => {
      const { name } = this.#nodes[this.#partStart + i]!;
      element.classList.toggle('end', this.#ends.has(name));
      element.classList.toggle('unsupported', this.#unsupported.has(name));
      element.style.setProperty('--heat', `${(this.#times.get(name) ?? 0) / slowest}`);
    });
  }

  #highlight(): void {
    const chosen = this.#elements[this.#selected % PART_SIZE];
    if (!chosen) return;
    for (const element of this.#elements) element.ariaSelected = `${element === chosen}`;
    box.setAttribute('aria-activedescendant', chosen.id);
    // scrollIntoView would move the page too.
    const [node, frame] = [chosen.getBoundingClientRect(), box.getBoundingClientRect()];
    const isWide = node.left < frame.left || node.right > frame.right;
    if (!isWide && node.top >= frame.top && node.bottom <= frame.bottom) return;
    box.scrollLeft += node.x + node.width / 2 - frame.x - frame.width / 2;
    box.scrollTop += node.y - frame.y - frame.height / 2;
  }

  #showDetails(): void {
    const node = this.#nodes[this.#selected];
    if (!node) return byId('details').replaceChildren();
    const code = (text: string) => html('code', {}, text);
    const input = (name: string) => {
      const source = this.#byName.get(name)!;
      if (this.#nodes.includes(source)) return nodeLink(name, this.reveal);
      return code(`${name} (${source.outputs.map(typeText).join(', ')})`);
    };
    const ms = this.#times.get(node.name);
    const facts = {
      Node: [code(node.name)],
      Op: [code(node.op + (this.#unsupported.has(node.name) ? ' (unsupported)' : ''))],
      Reads: capped(node.inputs, input),
      Gives: capped(node.outputs, (output) => code(typeText(output))),
      Time: ms === undefined ? [] : [code(duration(ms))],
    };
    byId('details').replaceChildren(
      ...Object.entries(facts).flatMap(([term, items]) =>
        items.length > 0 ? [html('dt', {}, term), html('dd', {}, ...items)] : [],
      ),
    );
  }
}
