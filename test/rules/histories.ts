import { delivered } from './harness';

/** A request in which the user's message is followed by steps of `[tool, arguments, result]`. */
export function history(content, ...steps) {
  const messages = steps.flatMap(([name, args, result], at) => [
    { role: 'assistant', tool_calls: [delivered(name, args, `c${at}`)] },
    { role: 'tool', tool_call_id: `c${at}`, content: result },
  ]);
  return { messages: [{ role: 'user', content }, ...messages] };
}
