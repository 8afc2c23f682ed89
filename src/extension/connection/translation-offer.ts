/** Offers `tokenscope.proxy.translate` at the first turn that has only text for lack of it. */
import { isFirstTime } from '../first-time';
import { notify } from '../notify';
import { hasChosen } from '../settings';
import { needsTranslation } from '../../app/proxy/text-only';

export class TranslationOffer {
  private settled = false;

  constructor(
    private readonly storage: string,
    private readonly accept: () => Promise<void>,
  ) {}

  async consider(trace: string): Promise<void> {
    if (this.settled || hasChosen('proxy.translate')) return;
    // The turn may have been deleted already.
    if (!(await needsTranslation(trace).catch(() => false))) return;
    this.settled = true;
    if (!(await isFirstTime(this.storage, 'offered-translation'))) return;
    notify(
      'info',
      "This agent's API gets only text from the server. To show its tokens live, the proxy can ask the chat route and translate the replies. It restarts when the agent is idle, on a new capture.",
      { 'Show Tokens Live': this.accept, 'No, Thanks': () => undefined },
    );
  }
}
