/** What a person who starts the proxy needs to hear. A program that reads its output gets none of it. */
import {
  type Agent,
  AGENTS,
  commandLine,
  LOCAL_SHELL,
  type RecipeTarget,
  recipeTarget,
} from '../app/agent-recipes';
import { probeServer } from '../app/servers';
import { errorMessage, isFailure } from '../base/failure';
import { paint, sentence } from './terminal';

function recipeLines(agent: Agent, target: RecipeTarget): string[] {
  const recipe = agent.recipe(target);
  const file = recipe.file && `, with ${JSON.stringify(recipe.file.content)} in ~/${recipe.file.path}`;
  return [paint('dim', `  ${agent.name}${file ?? ''}:`), `    ${commandLine(recipe, LOCAL_SHELL)}`];
}

function printRecipes(target: RecipeTarget): void {
  const lines = Object.values(AGENTS).flatMap((agent) => recipeLines(agent, target));
  console.error(['To start an agent, in another terminal:', ...lines].join('\n'));
}

export async function greet(proxyUrl: string, upstream: string, out: string): Promise<void> {
  if (!process.stderr.isTTY) return;
  const follow = { env: {}, command: ['tokenscope', 'check', '--follow', out] };
  console.error(`Point your agent at ${proxyUrl}/v1`);
  console.error(`To see findings as they come, run: ${sentence(commandLine(follow, LOCAL_SHELL))}`);
  try {
    const { models, summary } = await probeServer({ url: upstream });
    printRecipes(recipeTarget(proxyUrl, models.length === 1 ? models[0] : undefined, false));
    console.error(sentence(summary));
  } catch (error) {
    if (!isFailure(error, 'server-unauthorized')) {
      console.error(sentence(`Warning: ${errorMessage(error)}`));
      return;
    }
    printRecipes(recipeTarget(proxyUrl, undefined, true));
    console.error('The server asks for an API key, which your agent must send.');
  }
}
