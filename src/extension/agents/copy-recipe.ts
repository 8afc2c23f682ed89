/** Copies the command that starts an agent through the proxy that is running. */
import * as vscode from 'vscode';
import { type Agent, copilotSettings, type RecipeTarget } from '../../app/agent-recipes';
import { LOCAL_SHELL } from '../../app/command-line';
import {
  KEY_PLACEHOLDER,
  MODEL_PLACEHOLDER,
  recipeCommand,
  recipeTarget,
  saveRecipeFile,
} from '../../app/recipe-commands';
import { runJob } from '../../app/threads';
import { errorMessage } from '../../base/failure';
import { copyAddress, proxyAddress, proxyOrigin } from '../connection/proxy-address';
import { pickModel, type Reached } from '../connection/servers';
import { notify } from '../notify';
import { withCancel } from '../progress';
import { pickAgent } from './pick-agent';

const COPILOT = { label: 'Copilot Chat', description: 'not run; copies its custom endpoint' };

function whatToFillIn(text: string, { model }: RecipeTarget): string {
  const blanks = [
    ...(model === MODEL_PLACEHOLDER ? [`${MODEL_PLACEHOLDER} with the model's name`] : []),
    ...(text.includes(KEY_PLACEHOLDER) ? [`${KEY_PLACEHOLDER} with the server's API key`] : []),
  ];
  return blanks.length === 0 ? '' : ` Replace ${blanks.join(', and ')}.`;
}

async function copyCommand(agent: Agent, target: RecipeTarget): Promise<void> {
  const recipe = agent.recipe(target);
  saveRecipeFile(recipe);
  const command = recipeCommand(agent, recipe);
  await vscode.env.clipboard.writeText(command);
  const terminal = LOCAL_SHELL === 'powershell' ? 'PowerShell' : 'a terminal';
  notify(
    'info',
    `Copied the command that starts ${agent.name}. Paste it into ${terminal}.${whatToFillIn(command, target)}`,
  );
}

async function copyCopilotSettings(target: RecipeTarget): Promise<void> {
  await vscode.env.clipboard.writeText(JSON.stringify(copilotSettings(target), null, 2));
  notify(
    'info',
    `Copied an entry for the list in chatLanguageModels.json, which VS Code 1.122 and later have. This recipe has not been run.${whatToFillIn('', target)}`,
  );
}

/** Nothing if the model does not load, or the user does not wait for it. */
async function contextFor({ upstream, probe }: Reached, model: string): Promise<number | undefined> {
  if (probe.models.length === 1 && probe.server.contextSize) return probe.server.contextSize;
  return withCancel('Asking for the size of the context', (signal, onProgress) =>
    runJob('contextOf', { upstream, model }, { signal, onProgress }),
  ).catch((error: unknown) => {
    notify('warning', `The recipe does not tell the size of the context. ${errorMessage(error)}`);
    return undefined;
  });
}

export async function copyRecipe(memory: vscode.Memento, port: number, reached: Reached): Promise<void> {
  const another = { label: 'Another agent', description: `copies the base URL, ${proxyAddress(port)}` };
  const picked = await pickAgent(memory, 'Copies the command that starts it through Tokenscope', [
    COPILOT,
    another,
  ]);
  if (picked === undefined) return;
  if (picked.label === another.label) return copyAddress(proxyAddress(port));
  const { models } = reached.probe;
  const model = await pickModel(models, `Pick the model for ${picked.label}`);
  if (model === undefined && models.length > 0) return;
  const context = model === undefined ? undefined : await contextFor(reached, model);
  const target = recipeTarget(proxyOrigin(port), {
    model,
    context,
    wantsKey: reached.upstream.apiKey !== undefined,
  });
  await (picked.agent ? copyCommand(picked.agent, target) : copyCopilotSettings(target));
}
