/** What a person who starts the proxy needs to hear. A program that reads its output gets none of it. */
import { type Agent, AGENTS, type RecipeTarget } from '../app/agent-recipes';
import { commandLine } from '../app/command-line';
import { recipeCommand, recipeTarget, saveRecipeFile } from '../app/recipe-commands';
import { obviousModel } from '../app/run/served-model';
import { probeServer } from '../app/servers';
import { errorMessage, isFailure } from '../base/failure';
import { paint, sentence } from './terminal';

function recipeLines(agent: Agent, target: RecipeTarget): string[] {
  const recipe = agent.recipe(target);
  saveRecipeFile(recipe);
  return [paint('dim', `  ${agent.name}:`), `    ${recipeCommand(agent, recipe)}`];
}

function printRecipes(target: RecipeTarget): void {
  const lines = Object.values(AGENTS).flatMap((agent) => recipeLines(agent, target));
  console.error(['To start an agent, in another terminal:', ...lines].join('\n'));
  console.error('"tokenscope run --upstream URL -- AGENT" starts a proxy and the agent in one step.');
}

async function describeServer(proxyUrl: string, upstream: string): Promise<void> {
  try {
    const probe = await probeServer({ url: upstream });
    const model = obviousModel(probe);
    const { server } = model === probe.server.model ? probe : await probeServer({ url: upstream }, model);
    printRecipes(recipeTarget(proxyUrl, { model, context: server.contextSize }));
    console.error(sentence(probe.summary));
  } catch (error) {
    if (!isFailure(error, 'server-unauthorized')) throw error;
    printRecipes(recipeTarget(proxyUrl, { wantsKey: true }));
    console.error('The server asks for an API key, which your agent must send.');
  }
}

export async function greet(proxyUrl: string, upstream: string, out: string): Promise<void> {
  if (!process.stderr.isTTY) return;
  const follow = commandLine({ command: ['tokenscope', 'check', '--follow', out] });
  console.error(`Point your agent at ${proxyUrl}/v1`);
  console.error(`To see findings as they come, run: ${sentence(follow)}`);
  await describeServer(proxyUrl, upstream).catch((error: unknown) =>
    console.error(sentence(`Warning: ${errorMessage(error)}`)),
  );
}
