// Files in, by a picker or a drop, and out.
import { html } from './dom.js';

/** A file with its path in the folder that was picked or dropped. */
export type Picked = [path: string, file: File];

/** The button opens a file picker. */
export function onPick(
  button: HTMLElement,
  options: Partial<HTMLInputElement>,
  use: (files: Picked[]) => unknown,
): void {
  const input = html('input', { type: 'file', ...options });
  button.onclick = () => input.click();
  input.onchange = () => {
    const files = [...input.files!];
    input.value = ''; // So that the same file can be picked again.
    if (files.length > 0) use(files.map((file) => [file.webkitRelativePath || file.name, file]));
  };
}

async function filesUnder(entry: FileSystemEntry): Promise<Picked[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: Picked[][] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (batch.length === 0) return files.flat();
    files.push(...(await Promise.all(batch.map(filesUnder))));
  }
}

async function filesOf(item: DataTransferItem): Promise<Picked[]> {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesUnder(entry) : file ? [[file.name, file]] : [];
}

/** Takes files and folders dropped anywhere on the page. Listing them can fail, hence a promise. */
export function onDrop(use: (files: Promise<Picked[]>) => unknown): void {
  const highlight = (on: boolean) => document.body.classList.toggle('dropping', on);
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes('Files');
  document.ondragleave = () => highlight(false);
  document.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(true);
  };
  document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(false);
    use(Promise.all(Array.from(event.dataTransfer!.items, filesOf)).then((lists) => lists.flat()));
  };
}

export function onlyFile(files: Picked[]): File {
  if (files.length !== 1) throw new Error(`Expected one file, but got ${files.length}.`);
  return files[0]![1];
}

export function download(name: string, bytes: Uint8Array): void {
  const href = URL.createObjectURL(new Blob([bytes as BlobPart]));
  html('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
