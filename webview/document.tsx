/** Lays a result's words out in a page. */
import { createContext, type ComponentChildren, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { Blocks, Button, CodePart, Table, Words } from '../src/view/document';
import { classes } from './format';
import { Icon } from './icon';
import { drawn, drawnQuote, Sentence } from './text';

/** What a button does depends on the page that holds it. */
export const DrawButton = createContext<(button: Button) => ComponentChildren>(() => null);

function ButtonOf({ button }: { button: Button }): JSX.Element {
  return <>{useContext(DrawButton)(button)}</>;
}

/** With `breaks`, a line break is drawn and also breaks the line. */
function drawCode(parts: CodePart[], breaks = false): ComponentChildren {
  return parts.map(({ text, look }) => {
    const lines = (breaks ? text.split(/(?<=\n)/) : [text]).map((line) => [
      look === 'token' || look === 'mark' ? drawnQuote(line) : drawn(line, true),
      breaks && line.endsWith('\n') && '\n',
    ]);
    return look === 'mark' ? <mark>{lines}</mark> : <span class={look}>{lines}</span>;
  });
}

function Bar({ share, interval }: { share: number; interval?: [number, number] }): JSX.Element {
  const [from, to] = interval ?? [0, share];
  return (
    <div class={classes('share', interval && 'interval')} aria-hidden>
      <span style={{ left: `${from * 100}%`, right: `${(1 - to) * 100}%` }} />
      {interval && <span class="measured" style={{ left: `${share * 100}%` }} />}
    </div>
  );
}

export function drawWords(words: Words): ComponentChildren {
  if (!words) return null;
  if (typeof words === 'string') return <Sentence text={words} />;
  if (Array.isArray(words)) return words.map(drawWords);
  switch (words.kind) {
    case 'code':
      return <code>{drawCode(words.parts)}</code>;
    case 'toned':
      return <span class={`tone-${words.tone}`}>{drawWords(words.words)}</span>;
    case 'icon':
      return <Icon name={words.name} />;
    case 'bar':
      return <Bar share={words.share} interval={words.interval} />;
    case 'button':
      return <ButtonOf button={words} />;
  }
}

function drawTable({ look, label, head, rows }: Table): JSX.Element {
  return (
    <table class={`table-${look}`} aria-label={label}>
      {head && (
        <thead>
          <tr>{head.map((title) => (title ? <th scope="col">{title}</th> : <td />))}</tr>
        </thead>
      )}
      <tbody>
        {rows.map(([name, ...cells]) => (
          <tr>
            <th scope="row">{drawWords(name)}</th>
            {cells.map((cell) => (
              <td>{drawWords(cell)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function drawBlocks(blocks: Blocks): ComponentChildren {
  if (!blocks) return null;
  if (Array.isArray(blocks)) return blocks.map(drawBlocks);
  switch (blocks.kind) {
    case 'line':
    case 'alert':
      return <p role={blocks.kind === 'alert' ? 'alert' : undefined}>{drawWords(blocks.words)}</p>;
    case 'title':
      return <h1>{drawWords(blocks.words)}</h1>;
    case 'listing':
      return <pre class="listing">{drawCode(blocks.code.parts, true)}</pre>;
    case 'list':
      return (
        <ul class="points">
          {blocks.items.map((item) => (
            <li>{drawBlocks(item)}</li>
          ))}
        </ul>
      );
    case 'section':
      return blocks.fold && blocks.body ? (
        <details class="fold" open={blocks.fold === 'open'}>
          <summary>{drawWords(blocks.title)}</summary>
          <div class="blocks">{drawBlocks(blocks.body)}</div>
        </details>
      ) : (
        <section class={classes('blocks', blocks.fold && 'fold')}>
          <h2>{drawWords(blocks.title)}</h2>
          {drawBlocks(blocks.body)}
        </section>
      );
    case 'box':
      return (
        <div class="box" role="group" aria-label={blocks.label}>
          <div>{blocks.lines.map((words) => words && <p>{drawWords(words)}</p>)}</div>
          {drawWords(blocks.button)}
        </div>
      );
    case 'columns':
      return (
        <div class="columns">
          {blocks.columns.map((column) => (
            <div class="blocks">{drawBlocks(column)}</div>
          ))}
        </div>
      );
    case 'cards':
      return (
        <ul class="runs">
          {blocks.cards.map(({ title, text, result, tone }) => (
            <li class={classes('run', tone)}>
              <h4>{drawWords(title)}</h4>
              <pre>{drawCode(text.parts)}</pre>
              <p>{drawWords(result)}</p>
            </li>
          ))}
        </ul>
      );
    case 'table':
      return drawTable(blocks);
    case 'either':
      return drawBlocks(blocks.inPage);
  }
}
