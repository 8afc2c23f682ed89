/** Habits of naming that no syntax shows. They only ever excuse a value: none is a reason to suspect one. */
import { words } from './roles';
import type { TextArgument } from './arguments';

/** People leave out the dot when they speak of these. */
export const DOTFILE = /^\.(?:git(?:[a-z]*|lab-ci\.yml)(?![\w.-])|(?:env|[\w-]*(?:(?<!s)rc|ignore))\b)/;

/** People write `/src` for the folder at a project's root, and `./src` is then right. */
export const IN_A_PROJECT =
  /^[/\\](?:src|docs?|build|dist|api|tests?|public|config|scripts|node_modules|components|assets|pages|target|vendor)(?:[/\\]|$)/;

/** A project has these in many of its folders. */
export const EVERYWHERE =
  /^(?:\..*|__\w+__\.py|(?:index|main|mod|lib|readme|changelog|license|agents|claude|package(?:-lock)?|[tj]sconfig|cargo|go|pyproject|setup|conftest|requirements|makefile|dockerfile|cmakelists|build|pom|types?|utils?|base|models|views|urls|page|layout|route|src|tests?|docs?|dist|bin|node_modules|scripts|examples|config|.*\.config)(?:\.\w+)?)$/i;

const MAKING_COMMAND =
  /\b(?:mkdir|touch|cp|mv|tee|ln|New-Item|init|clone|checkout|branch)\b|(?<!2)>| -o\b| --out/i;
const MAKING_CALL =
  /\b(?:write|create|new|make|mkdir|touch|save|add|init|generate)\b.*:|:.*\b(?:new|to|dest\w*|dst|out|output|save)\b|\b(?:rename|move|mv|copy|cp)\b.*:.*\btarget\b/;

/** A call that makes something is free to choose its name. */
export function namesSomethingNew({ call, label, role, value }: TextArgument): boolean {
  if (role === 'command') return MAKING_COMMAND.test(value.text);
  const action = typeof call.arguments.command === 'string' ? call.arguments.command.slice(0, 20) : '';
  return MAKING_CALL.test([...words(`${call.name} ${action}`), ':', ...words(label)].join(' '));
}
