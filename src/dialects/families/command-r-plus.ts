import { THINK, type Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

const calls = jsonEnvelope({
  open: ['Action:\n```json', 'Action: ```json'],
  close: ['```'],
  list: { open: '[\n    ', close: '\n]' },
  nameKey: 'tool_name',
  argumentsKey: 'parameters',
  padding: '\n',
  between: ',\n    ',
});

export const commandRPlus: Dialect = {
  id: 'command-r-plus',
  template: /Action:\s```json[^]*"tool_name"/,
  signature: /Action:\s```json\s*\[\s*\{\s*"tool_name"/,
  reasoning: THINK,
  endOfTurn: ['<|END_OF_TURN_TOKEN|>'],
  // Outside a call, a fence is part of the answer.
  calls: { ...calls, outerMarkers: [] },
};
