/** The conversations that agents have saved on this machine. */
export { type AgentHistory, recentHistories } from '../storage/agent-histories';
