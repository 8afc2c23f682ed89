import * as vscode from 'vscode';
import { type Agent, AGENTS } from '../../app/agent-recipes';

const LAST_AGENT = 'lastAgent';

interface AgentItem extends vscode.QuickPickItem {
  agent?: Agent;
}

/** Offers each agent that has a recipe, then `others`. The last choice comes first. */
export async function pickAgent(
  memory: vscode.Memento,
  placeHolder: string,
  others: vscode.QuickPickItem[],
): Promise<AgentItem | undefined> {
  const last = memory.get(LAST_AGENT);
  const items: AgentItem[] = [
    ...Object.values<Agent>(AGENTS).map((agent) => ({
      label: agent.name,
      description: `tested with ${agent.version}`,
      agent,
    })),
    ...others,
  ];
  const picked = await vscode.window.showQuickPick(
    items.toSorted((a, b) => Number(b.label === last) - Number(a.label === last)),
    { title: 'Which agent do you use?', placeHolder, ignoreFocusOut: true },
  );
  if (picked !== undefined) await memory.update(LAST_AGENT, picked.label);
  return picked;
}
