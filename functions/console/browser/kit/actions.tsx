// Everything that an operator sets off runs through `Actions`, which keeps it from happening twice or by accident.
import { createContext, render, type VNode } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { BreakwaterError, type KeyedOptions } from '../../../../shared/client/client.ts';
import { newKey } from '../../../../shared/client/requests.ts';
import { pause } from '../../../../shared/client/transport.ts';
import { describeError, Refused } from './errors.ts';
import { readAllAgain } from './reads.tsx';
import { type Content, muted, notice, type Parent } from './widgets.tsx';

/** The usual limit of a double click. The button that is under the pointer by then may be another one. */
const DOUBLE_CLICK_MS = 500;
const READ_AGAIN_MS = 3000;
const UNKNOWN = 'It may or may not have happened.';

/** What it returns is shown as its outcome, text as good news. So is the error that it throws. */
export type Action = (() => Content | Promise<Content>) | (() => void | Promise<void>);

/** `blamed` has the names of the fields that the last action found fault with. */
export const Scope = createContext({ perform: (_action: Action): unknown => undefined, blamed: [] as string[] });

/** Fields, buttons that run one at a time, and the last one's outcome. Enter runs `onEnter`, which should only read. */
export function Actions({ onEnter, children }: Parent<{ onEnter?: Action }>): VNode {
  const element = useRef<HTMLFieldSetElement>(null);
  const running = useRef(false);
  const [isBusy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<{ content?: Content; error?: unknown }>({});
  const { content, error } = outcome;
  const blamed = error instanceof Refused ? error.lines.map((line) => line.split(': ')[0] ?? '') : [];
  const inputNamed = (name: string) => element.current?.querySelector<HTMLElement>(`[name="${CSS.escape(name)}"]`);

  async function perform(action: Action): Promise<void> {
    if (running.current) return;
    const rested = pause(DOUBLE_CLICK_MS, undefined);
    running.current = true;
    setBusy(true);
    setOutcome({});
    try {
      setOutcome({ content: (await action()) ?? null });
    } catch (error) {
      setOutcome({ error });
    }
    await Promise.all([rested, Promise.race([readAllAgain(), pause(READ_AGAIN_MS, undefined)])]);
    running.current = false;
    setBusy(false);
  }

  useLayoutEffect(() => {
    if (content || error) element.current?.lastElementChild?.scrollIntoView({ block: 'nearest' });
    for (const name of blamed) inputNamed(name)?.closest('details')?.setAttribute('open', '');
    inputNamed(blamed[0] ?? '')?.focus();
  }, [outcome]);

  function onKeyDown({ key, isComposing, target }: KeyboardEvent): void {
    if (onEnter && key === 'Enter' && !isComposing && target instanceof HTMLInputElement) perform(onEnter);
  }

  const faults = error === undefined ? [] : describeError(error, (name) => inputNamed(name)?.ariaLabel ?? undefined);
  return (
    <fieldset ref={element} class="stack" aria-disabled={isBusy} onKeyDown={onKeyDown}>
      <Scope.Provider value={{ perform, blamed }}>{children}</Scope.Provider>
      <div class="stack">
        {typeof content === 'string' ? notice('good', content) : content}
        {faults.map((fault) => notice('bad', fault))}
      </div>
    </fieldset>
  );
}

/** It must be placed within `Actions`. */
export function Button({ label, run, kind }: { label: string; run: Action; kind?: string }): VNode {
  const { perform } = useContext(Scope);
  const onClick = ({ detail: clicks }: MouseEvent): unknown => clicks < 2 && perform(run);
  // A key that is held down would press it again and again.
  const onKeyDown = (event: KeyboardEvent): unknown => event.repeat && event.key === 'Enter' && event.preventDefault();
  return (
    <button type="button" class={kind} onClick={onClick} onKeyDown={onKeyDown}>
      {label}
    </button>
  );
}

/** Asks before something that cannot be undone. The focus starts on the way out. */
export function confirmed(question: string, consequence: string, verb: string, wayOut = 'Go back'): Promise<boolean> {
  const dialog = Object.assign(document.createElement('dialog'), { className: 'card', ariaLabel: question });
  const leave = (): void => dialog.close();
  render(
    <Actions>
      <h2>{question}</h2>
      {muted(consequence)}
      <div class="row">
        <Button label={wayOut} run={leave} kind="end" />
        <Button label={verb} run={() => dialog.close('yes')} kind="primary danger" />
      </div>
    </Actions>,
    dialog,
  );
  document.body.appendChild(dialog).showModal();
  addEventListener('hashchange', leave);
  return new Promise((resolve) => {
    dialog.onclose = () => {
      removeEventListener('hashchange', leave);
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    };
  });
}

/** Sends a write that is safe to repeat. Its idempotency key and its body last as long as this one intent. */
export async function write<Answer>(send: (options: KeyedOptions) => Promise<Answer>): Promise<Answer> {
  const idempotencyKey = newKey();
  for (;;) {
    try {
      return await send({ idempotencyKey });
    } catch (error) {
      if (!(error instanceof BreakwaterError)) throw error;
      const how = `${describeError(error)} ${UNKNOWN} To find out, the same request is sent again. It cannot count twice.`;
      if (!(await confirmed('Did that go through?', how, 'Find out', 'Leave it'))) throw unanswered(error);
    }
  }
}

/** Sends a write that is not safe to repeat. */
export function writeOnce<Answer>(send: (options: KeyedOptions) => Promise<Answer>): Promise<Answer> {
  return send({ attempts: 1 }).catch((error: unknown) => {
    throw error instanceof BreakwaterError ? unanswered(error) : error;
  });
}

function unanswered(cause: BreakwaterError): Error {
  return new Error(`${describeError(cause)} ${UNKNOWN} Look at the page before you repeat it.`, { cause });
}
