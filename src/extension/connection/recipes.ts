/** Asks which agent the user runs, and copies the command that starts it through the proxy. */
import * as vscode from 'vscode';
import {
  type Agent,
  AGENTS,
  commandLine,
  KEY_PLACEHOLDER,
  LOCAL_SHELL,
  MODEL_PLACEHOLDER,
  type RecipeTarget,
  recipeTarget,
} from '../../app/agent-recipes';
import { notify } from '../notify';
import { copyAddress, proxyAddress, proxyOrigin } from './proxy-address';
import { pickModel } from './servers';

const LAST_AGENT = 'lastAgent';

/** What a recipe needs to know of the connection. */
export interface Served {
  port: number;
  models: readonly string[];
  wantsKey: boolean;
}

interface AgentItem extends vscode.QuickPickItem {
  agent?: Agent;
}

async function pickAgent(memory: vscode.Memento, port: number): Promise<AgentItem | undefined> {
  const last = memory.get(LAST_AGENT);
  const items: AgentItem[] = [
    ...Object.values<Agent>(AGENTS).map((agent) => ({
      label: agent.name,
      description: `tested with ${agent.version}`,
      agent,
    })),
    { label: 'Another agent', description: `copies the base URL, ${proxyAddress(port)}` },
  ];
  const picked = await vscode.window.showQuickPick(
    items.toSorted((a, b) => Number(b.label === last) - Number(a.label === last)),
    {
      title: 'Which agent do you use?',
      placeHolder: 'Copies the command that starts it through Tokenscope',
      ignoreFocusOut: true,
    },
  );
  if (picked !== undefined) await memory.update(LAST_AGENT, picked.label);
  return picked;
}

function whatToFillIn({ model, apiKey }: RecipeTarget): string {
  const blanks = [
    ...(model === MODEL_PLACEHOLDER ? [`${MODEL_PLACEHOLDER} with the model's name`] : []),
    ...(apiKey === KEY_PLACEHOLDER ? [`${KEY_PLACEHOLDER} with the server's API key`] : []),
  ];
  return blanks.length === 0 ? '' : ` Replace ${blanks.join(', and ')}.`;
}

async function copy(agent: Agent, target: RecipeTarget): Promise<void> {
  const recipe = agent.recipe(target);
  const terminal = LOCAL_SHELL === 'powershell' ? 'PowerShell' : 'a terminal';
  const copyCommand = async (): Promise<void> => {
    await vscode.env.clipboard.writeText(commandLine(recipe, LOCAL_SHELL));
    const blanks = whatToFillIn(recipe.file ? { ...target, apiKey: '' } : target);
    notify('info', `Copied the command that starts ${agent.name}. Paste it into ${terminal}.${blanks}`);
  };
  if (recipe.file === undefined) return copyCommand();
  await vscode.env.clipboard.writeText(JSON.stringify(recipe.file.content, null, 2));
  notify(
    'info',
    `Copied the settings for ${agent.name}. Add them to ~/${recipe.file.path}, then copy the command.${whatToFillIn(target)}`,
    { 'Copy Command': copyCommand },
  );
}

export async function copyRecipe(memory: vscode.Memento, { port, models, wantsKey }: Served): Promise<void> {
  const picked = await pickAgent(memory, port);
  if (picked === undefined) return;
  if (picked.agent === undefined) return copyAddress(proxyAddress(port));
  const model = await pickModel(models, `Pick the model for ${picked.agent.name}`);
  if (model === undefined && models.length > 0) return;
  await copy(picked.agent, recipeTarget(proxyOrigin(port), model, wantsKey));
}
