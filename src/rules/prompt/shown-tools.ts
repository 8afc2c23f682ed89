/**
 * Which tools a prompt shows. A template that gives one description gives them all, so there a tool is known by the
 * start of its description. Under any other, only the names are left, and it lists all of them or none.
 */
import type { Message, Tool } from '../../apis/api';
import { escapeRegExp } from '../../dialects/cursor';
import { PromptSearch, sampleOf } from './search';

/** A template may shorten a description. */
const OPENING = 24;
const SHORTEST_OPENING = 8;

/** Empty where it is too short to tell from the template's own words. */
function openingOf({ description }: Tool): string {
  const opening = sampleOf(description.slice(0, OPENING));
  return opening.length >= SHORTEST_OPENING ? opening : '';
}

function mentions(text: string, name: string): number {
  return text.match(new RegExp(`(?<!\\w)${escapeRegExp(name)}(?!\\w)`, 'g'))?.length ?? 0;
}

/**
 * A template repeats a called tool's name in IDs and results, so names count only up to the first call. Some put
 * their list before the user's last message instead, which nothing but a description would show.
 */
function beforeCalls(tools: readonly Tool[], messages: readonly Message[]): readonly Message[] {
  const firstCall = messages.findIndex(({ calls }) => calls.length > 0);
  const mayListLater =
    !tools.some(openingOf) && messages.findLastIndex(({ role }) => role === 'user') > firstCall;
  return firstCall === -1 || mayListLater ? messages : messages.slice(0, firstCall);
}

/** Whether the prompt names most of the tools more often than the messages in it do. */
function listsNames(tools: readonly Tool[], messages: readonly Message[], search: PromptSearch): boolean {
  const { prompt } = search;
  const early = beforeCalls(tools, messages);
  const said = early.map(({ text }) => text.trim()).filter((text) => search.holds(text) !== false);
  const last = said.at(-1) ?? '';
  const at = early === messages ? -1 : prompt.lastIndexOf(last);
  const [start, conversation] = [at === -1 ? prompt : prompt.slice(0, at + last.length), said.join('\n')];
  const named = tools.filter(({ name }) => mentions(start, name) > mentions(conversation, name));
  return named.length > tools.length / 2;
}

export function unshownTools(tools: readonly Tool[], messages: readonly Message[], prompt: string): Tool[] {
  const search = new PromptSearch(prompt);
  const conversation = new PromptSearch(messages.map(({ text }) => text).join('\n'));
  const givesDescriptions = tools
    .map(openingOf)
    .some((opening) => opening !== '' && search.has(opening) && !conversation.has(opening));
  const unshown = tools.filter((tool) => !search.has(tool.name) || !search.has(openingOf(tool)));
  // A system prompt that describes every tool has shown them too.
  if (givesDescriptions || (unshown.length === 0 && tools.every(openingOf))) return unshown;
  return listsNames(tools, messages, search) ? tools.filter(({ name }) => !search.has(name)) : [...tools];
}
