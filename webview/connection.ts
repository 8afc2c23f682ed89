import type { HostState } from '../src/view/actions';
import type { Spot } from '../src/view/model';
import type { Ask, PaletteAction, QueryName, ToView } from '../src/view/protocol';
import type { QueryAnswer } from '../src/view/session';
import type { Host } from './host';
import type { TurnId } from '../src/view/turn-source';

export interface HostEvents {
  changed(): void;
  reveal(turn: TurnId | null, spot: Spot | null): void;
  failed(message: string): void;
  hostChanged(state: HostState): void;
  invoke(action: PaletteAction): void;
}

/** Pairs queries with their answers. */
export class HostConnection {
  // An answer meant for the view before a reload must not match a query of this one.
  private nextId = Math.floor(Math.random() * 2 ** 30);
  private readonly waiting = new Map<number, (answer: unknown) => void>();

  constructor(
    private readonly host: Host,
    private readonly events: HostEvents,
  ) {
    host.listen((message) => this.receive(message));
  }

  /** Gives `undefined` for an error, which goes to `failed`. */
  ask<Name extends QueryName>(name: Name, ask: Ask<Name>): Promise<QueryAnswer<Name> | undefined> {
    const id = this.nextId++;
    return new Promise((resolve) => {
      this.waiting.set(id, (answer) => resolve(answer as QueryAnswer<Name> | undefined));
      this.host.post({ type: 'query', id, name, ask });
    });
  }

  private receive(message: ToView): void {
    switch (message.type) {
      case 'changed':
        return this.events.changed();
      case 'reveal': {
        const { turn, token, offset = null } = message;
        this.host.post({ type: 'revealed' });
        return this.events.reveal(turn, token === null && offset === null ? null : { token, offset });
      }
      case 'host':
        return this.events.hostChanged(message.state);
      case 'invoke':
        return this.events.invoke(message.action);
      case 'answer':
        return this.settle(message.id, message.answer);
      case 'error':
        this.events.failed(message.message);
        if (message.id !== null) this.settle(message.id, undefined);
    }
  }

  private settle(id: number, answer: unknown): void {
    this.waiting.get(id)?.(answer);
    this.waiting.delete(id);
  }
}
