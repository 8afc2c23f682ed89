import { expect, it } from 'vitest';
import { findSlot, type Slot } from '../../src/backends/llama/slots';

const slot = (seed: number, prompt?: string, grammar?: string, more = {}): Slot => ({
  prompt,
  settings: { seed, grammar, ...more },
});
const request = { seed: 1, temperature: 0.2, messages: [] };
const clues = { request, uniqueSeed: false, rivals: [], bosToken: '<s>', prompt: async () => 'mine' };

it.each([
  ['the prompt', [slot(1, 'other', 'b'), slot(1, '<s> mine', 'a')], 1],
  ['the seed, among equal prompts', [slot(2, 'mine', 'b'), slot(1, 'mine', 'a')], 1],
  ['the settings', [slot(1, 'mine', 'b', { temperature: 1 }), slot(1, 'mine', 'a', { temperature: 0.2 })], 1],
  ['either, when they agree', [slot(1, 'mine', 'a'), slot(1, 'mine', 'a')], 0],
  ['the seed, where prompts are hidden', [slot(2), slot(1)], 1],
  ['nothing, when they disagree', [slot(1, 'mine', 'a'), slot(1, 'mine', 'b')], -1],
  ['nothing, when another seed has taken the slot', [slot(2, 'mine', 'b')], -1],
  ['nothing, when another prompt has taken the slot', [slot(1, 'other', 'b')], -1],
])('finds the slot by %s', async (_, slots, index) => {
  expect(await findSlot(slots, clues)).toBe(slots[index]);
});

it('trusts no slot that a look-alike request with another grammar may have taken', async () => {
  const rivals = [{ ...request, tool_choice: 'required' }];
  expect(await findSlot([slot(1, 'mine', 'b')], { ...clues, rivals })).toBeUndefined();
});

it("takes the newest slot for a request of Tokenscope's own, even where a gateway changed its settings", async () => {
  const slots = [4, 9].map((task) => ({ ...slot(1, 'mine', 'a', { temperature: task / 20 }), task }));
  expect(await findSlot(slots, { ...clues, own: true })).toBe(slots[1]);
  expect(await findSlot([...slots, { ...slot(2, 'other'), task: 12 }], { ...clues, own: true })).toBe(
    slots[0],
  );
});

it('needs no prompt for a seed of its own', async () => {
  const slots = [slot(2, 'mine', 'b'), slot(1, 'with an image', 'a')];
  expect(await findSlot(slots, { ...clues, uniqueSeed: true })).toBe(slots[1]);
});
