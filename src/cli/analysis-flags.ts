import { InvalidArgumentError, Option, type Command } from 'commander';
import type { ReadingOptions } from '../app/api';
import { RULE_IDS } from '../app/check';
import { DIALECT_IDS } from '../app/reading-options';

type Dismissals = NonNullable<ReadingOptions['dismiss']>;

function ruleId(id: string): string {
  if (RULE_IDS.includes(id)) return id;
  throw new InvalidArgumentError(`The rules are ${RULE_IDS.join(', ')}.`);
}

function addRules(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...list.split(',').map((id) => ruleId(id.trim()))];
}

function addDismissal(text: string, earlier: Dismissals = []): Dismissals {
  const [rule = '', tool, ...argument] = text.split(':');
  return [
    ...earlier,
    { rule: ruleId(rule), tool: tool || undefined, argument: argument.join(':') || undefined },
  ];
}

/** The flags are the core's `ReadingOptions`. */
export function withAnalysisFlags(command: Command): Command {
  return command
    .addOption(
      new Option('--dialect <id>', 'read calls in this dialect, in place of the detected one').choices(
        DIALECT_IDS,
      ),
    )
    .option('--disable <rules>', 'rules to switch off, with commas between them', addRules)
    .option(
      '--dismiss <rule:tool:argument>',
      'leave out a finding for one tool and argument, or any if omitted; repeatable',
      addDismissal,
    );
}
