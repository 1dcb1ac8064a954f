import type { ValueInfo } from 'nd4wasm';
import { byId, html } from '../shared/dom.js';
import { onPick } from '../shared/files.js';
import type { FeedChoice } from './feeds.js';
import { capped, valueHeading } from './parts.js';

function inputRow(
  input: ValueInfo,
  shapeText: string,
  choose: (choice: FeedChoice) => void,
  uses: Map<string, (file: File) => void>,
) {
  const shape = html('input', {
    value: shapeText,
    placeholder: 'a scalar',
    ariaLabel: `Random, of shape, for ${input.name}`,
  });
  const random = html('label', { className: 'hint' }, 'Random, of shape', shape);
  const pick = html('button', { ariaLabel: `Use .npy for ${input.name}` }, 'Use .npy…');
  const fileName = html('code');
  const forget = html('button', {}, 'Use random values');
  const use = (file?: File) => {
    choose(file ?? shape.value);
    fileName.textContent = file?.name ?? '';
    random.hidden = Boolean(file);
    fileName.hidden = forget.hidden = !file;
  };
  shape.oninput = () => use();
  forget.onclick = () => {
    use();
    shape.focus();
  };
  onPick(pick, { accept: '.npy' }, (files) => use(files[0]![1]));
  use();
  uses.set(input.name, use);
  return html(
    'div',
    {},
    valueHeading(input),
    html('div', { className: 'row' }, random, fileName, pick, forget),
  );
}

/** `choices` is a list, kept up to date, of what to feed each input. `uses` takes a file for one, by its name. */
export function showInputs(inputs: ValueInfo[], shapes: number[][]) {
  const choices: FeedChoice[] = shapes.map((shape) => shape.join(', '));
  const uses = new Map<string, (file: File) => void>();
  const rows = capped(inputs, (input, i) =>
    inputRow(input, shapes[i]!.join(', '), (choice) => (choices[i] = choice), uses),
  );
  byId('inputs').replaceChildren(...(rows.length > 0 ? rows : ['None.']));
  return { choices, uses };
}
