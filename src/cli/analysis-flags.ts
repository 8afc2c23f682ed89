import { InvalidArgumentError, Option, type Command } from 'commander';
import type { AnalysisOptions, DismissalPattern } from '../turn/options';
import { DIALECTS, PARSED_ONLY } from '../dialects/registry';
import { RULES } from '../rules/registry';

export interface AnalysisFlags {
  dialect?: string;
  disable?: string[];
  dismiss?: DismissalPattern[];
}

function ruleId(id: string): string {
  if (RULES.some((rule) => rule.id === id)) return id;
  throw new InvalidArgumentError(
    `The rules are ${RULES.map((rule) => rule.id)
      .sort()
      .join(', ')}.`,
  );
}

function addRules(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...list.split(',').map((id) => ruleId(id.trim()))];
}

function addDismissal(text: string, earlier: DismissalPattern[] = []): DismissalPattern[] {
  const [rule = '', tool, ...argument] = text.split(':');
  return [
    ...earlier,
    { rule: ruleId(rule), tool: tool || undefined, argument: argument.join(':') || undefined },
  ];
}

export function withAnalysisFlags(command: Command): Command {
  const dialects = [...DIALECTS.map(({ id }) => id), PARSED_ONLY];
  return command
    .addOption(
      new Option('--dialect <id>', 'read calls in this dialect, in place of the detected one').choices(
        dialects,
      ),
    )
    .option('--disable <rules>', 'rules to switch off, with commas between them', addRules)
    .option(
      '--dismiss <rule:tool:argument>',
      'leave out a finding for one tool and argument, or any if omitted; repeatable',
      addDismissal,
    );
}

export function analysisOf({ dialect, disable, dismiss }: AnalysisFlags): AnalysisOptions {
  return { dialect, disabledRules: disable, dismissed: dismiss };
}
