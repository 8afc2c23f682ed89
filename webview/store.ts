/** The view's state, and every action on it. */
import type { Action, HostState } from '../src/view/actions';
import type { UserChoice } from '../src/view/choices';
import type { Overview, Spot } from '../src/view/model';
import type { StorageCommand } from '../src/view/protocol';
import { readViewState, type ViewState } from '../src/view/view-state';
import { actionFor } from './actions';
import { HostConnection } from './connection';
import { isHeadlineFault, spotOf } from '../src/view/faults';
import { Finder } from './finder';
import type { Host } from './host';
import { Landing } from './landing';
import { pause } from './pause';
import { Player } from './player';
import { Seeker } from './seeker';
import { StoryFeed } from './story-feed';
import type { Align, Jump, Position, ShownTurn, TimelineState } from './state';
import { TURN_GONE, type TurnId } from '../src/view/turn-source';

/** However fast tokens come, the view asks for news no more often than this. */
const PULL_INTERVAL_MS = 50;
const NOTICE_MS = 4000;

export class Store implements TimelineState {
  readonly connection: HostConnection;
  readonly player = new Player(this);
  readonly seeker = new Seeker(this, this.player);
  readonly finder: Finder;
  readonly story: StoryFeed;
  state: ViewState;
  /** The `id` of the finding whose evidence is shown. */
  openFinding: string | null = null;
  overview: Overview | null = null;
  shown: ShownTurn | null = null;
  jump: Jump | null = null;
  error: string | null = null;
  hostState: HostState = { actions: [], tasks: [] };
  /** The token whose proof the Experiments tab brings into view. With none it shows the newest. */
  wantedProof: { token: number | null } = { token: null };
  /** The width of the Grammar and Prompt tabs, in characters. */
  textColumns = 0;
  /** The outcome of the last command: for screen readers, and for a moment on screen. */
  announcement = '';
  notice: string | null = null;
  listHadFocus = false;
  /** The inspector's coming would wrap the tokens anew under a pointer that is selecting them. */
  inspectorWaits = false;
  onChange: () => void = () => undefined;

  private readonly landing = new Landing();
  private columns: number | null = null;
  private pulling = false;
  private stale = false;
  private revealed: { turn: TurnId | null; spot: Spot } | null = null;
  /** The spot, as JSON, at which the turn on show has stopped. */
  private stoppedAt: string | null = null;
  private noticeTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly host: Host) {
    this.state = readViewState(host.load());
    this.finder = new Finder(this, this.seeker);
    this.story = new StoryFeed(this, this.state.shown === null, (picked) => {
      if (picked !== this.state.picked) this.open(picked);
    });
    this.connection = new HostConnection(host, {
      changed: () => void this.pull(),
      reveal: (turn, spot) => {
        this.pickTurn(turn);
        this.revealed = spot && { turn, spot };
      },
      hostChanged: (state) => {
        this.hostState = state;
        this.onChange();
      },
      invoke: (name) => {
        const action = actionFor(this, name);
        if (typeof action === 'string') host.post({ type: 'command', command: 'inform', text: action });
        else this.act(action);
      },
      failed: (message) => {
        this.error = message;
        this.onChange();
      },
    });
  }

  get task(): HostState['tasks'][number] | undefined {
    return this.hostState.tasks.find(({ turn }) => turn === this.shown?.id);
  }

  get reading(): boolean {
    return typeof this.overview?.reading === 'number';
  }

  get isSaved(): boolean {
    return this.host.isSaved;
  }

  get turnCount(): number {
    return this.overview?.turnCount ?? 0;
  }

  /** Where the selection is, or is about to be once its turn has loaded. */
  get position(): Position | null {
    const { shown, selection } = this.state;
    const turn = this.revealed?.turn ?? shown;
    return turn === null ? null : { turn, spot: this.revealed?.spot ?? selection };
  }

  /** The first width completes the handshake: the host cannot lay out rows without it. */
  setColumns(columns: number): void {
    if (columns === this.columns) return;
    const first = this.columns === null;
    this.columns = columns;
    if (first) this.host.post({ type: 'ready' });
    else void this.pull();
  }

  setTextColumns(columns: number): void {
    this.textColumns = columns;
    this.onChange();
  }

  /** `null` follows the newest turn. */
  pickTurn(picked: TurnId | null): void {
    this.story.stay();
    this.open(picked);
  }

  setOpenFinding(id: string | null): void {
    this.openFinding = id;
    this.onChange();
  }

  setTab(tab: string): void {
    const { selection, following } = this.state;
    if (selection && !following) this.jump = { to: selection, align: 'center' };
    this.update({ tab });
  }

  /** Selecting also picks the turn, so that the agent's next reply does not take it away. */
  select(selection: Spot, align: Align | null, rangeStart: Spot | null = null): void {
    this.player.pause();
    this.seeker.cancel();
    this.place(selection, align, rangeStart);
  }

  /** This closes the inspector, and no finding opens it again. */
  deselect(): void {
    this.player.leave();
    this.update({ selection: null, rangeStart: null, selectedByUser: true });
  }

  setDragging(dragging: boolean): void {
    this.inspectorWaits = dragging && this.state.selection === null;
    this.onChange();
  }

  extend(to: Spot, align: Align | null): void {
    this.player.leave();
    this.select(to, align, this.state.rangeStart ?? this.state.selection);
  }

  /** A move by the player or a search, to any turn. */
  goTo(turn: TurnId, spot: Spot): void {
    this.notice = null;
    if (turn === this.state.shown) return this.place(spot, 'center', null);
    this.revealed = { turn, spot };
    this.update({ picked: turn });
    void this.pull();
  }

  announce(text: string): void {
    this.announcement = text;
    this.onChange();
  }

  notify(text: string, { spoken = true } = {}): void {
    clearTimeout(this.noticeTimer);
    this.noticeTimer = setTimeout(() => {
      this.notice = null;
      this.announce('');
    }, NOTICE_MS);
    this.notice = text;
    this.announce(spoken ? text : this.announcement);
  }

  setFollowing(following: boolean): void {
    this.landing.cancel();
    if (following !== this.state.following) this.update({ following });
  }

  /** Nothing on screen depends on the anchor, so this does not render. */
  setAnchor(anchor: Spot): void {
    this.state = { ...this.state, anchor };
    this.host.save(this.state);
  }

  finishJump(jump: Jump | null): void {
    if (this.jump === jump) this.jump = null;
  }

  copy(text: string): void {
    this.host.post({ type: 'command', command: 'copy', text });
  }

  run(command: 'copyAgentRecipe' | 'doctor'): void {
    this.host.post({ type: 'command', command });
  }

  /** It also picks the turn, so that the agent's next reply does not take the result away. */
  act(action: Action): void {
    if (!this.shown) return;
    const turn = this.shown.id;
    this.host.post({ type: 'command', command: 'act', turn, action });
    if (action.name !== 'endTask') this.update({ picked: turn });
  }

  runOnTurn(command: StorageCommand, turn: TurnId): void {
    this.host.post({ type: 'command', command, turn });
  }

  choose(choice: UserChoice): void {
    this.host.post({ type: 'command', command: 'choose', choice });
  }

  endTask(): void {
    this.act({ name: 'endTask' });
  }

  showResult(tab: string, provenToken: number | null = null): void {
    this.wantedProof = { token: provenToken };
    this.setTab(tab);
  }

  update(change: Partial<ViewState>): void {
    this.state = { ...this.state, ...change };
    this.host.save(this.state);
    this.onChange();
  }

  private open(picked: TurnId | null): void {
    this.player.leave();
    this.seeker.cancel();
    this.revealed = null;
    this.update({ picked });
    void this.pull();
  }

  private place(selection: Spot, align: Align | null, rangeStart: Spot | null): void {
    this.revealed = null;
    this.landing.cancel();
    if (align) this.jump = { to: selection, align };
    this.update({ selection, rangeStart, selectedByUser: true, following: false, picked: this.state.shown });
  }

  private async pull(): Promise<void> {
    this.stale = true;
    if (this.pulling) return;
    this.pulling = true;
    // The story may say which turn to open, and so spare a glimpse of another.
    if (this.overview === null) await this.story.load();
    while (this.stale && this.columns !== null) {
      this.stale = false;
      const { columns } = this;
      const { picked } = this.state;
      const overview = await this.connection.ask('overview', { turn: picked, columns });
      if (picked !== this.state.picked) {
        this.stale = true;
        continue;
      }
      if (overview) this.show(overview, columns);
      await pause(PULL_INTERVAL_MS);
    }
    this.pulling = false;
  }

  private show(overview: Overview, columns: number): void {
    const { id, index, turn } = overview;
    const live = turn?.status.kind === 'live';
    const state = { ...this.state };
    if (state.picked !== null && id !== null && id !== state.picked && overview.reading === null) {
      state.picked = null;
      this.notify(`${TURN_GONE} This is the newest.`);
    }
    if (id !== null && id !== state.shown) {
      this.stoppedAt = null;
      Object.assign(state, {
        shown: id,
        selection: null,
        rangeStart: null,
        selectedByUser: false,
        anchor: null,
        following: live && overview.reading === null,
      });
      this.jump = null;
      this.openFinding = null;
    }
    this.applyReveal(state, overview);
    const resumes = this.applyBreakpoint(state, overview);

    if (turn && !state.selectedByUser) {
      const isFirst = state.selection === null;
      state.selection = turn.findings.filter(isHeadlineFault).map(spotOf).find(Boolean) ?? null;
      // A live turn is left to its stream, or to the user who scrolled away from it.
      const bringIntoView = !live && (isFirst || state.following);
      if (state.selection && bringIntoView) this.jump = { to: state.selection, align: 'center' };
    }
    if (turn && state.following && !live) {
      state.following = false;
      this.jump ??= { to: 'end', align: 'nearest' };
    }
    if (overview.reading !== null) this.landing.wait(state, this.jump);
    else this.jump = this.landing.land(state, live) ?? this.jump;

    this.overview = overview;
    this.shown = turn && id !== null && index !== null ? { id, index, columns, turn } : null;
    this.error = null;
    this.update(state);
    this.finder.refresh();
    void this.story.refresh();
    if (resumes) this.pickTurn(null);
  }

  /** A turn that stops is shown at its fault, and stays on show. True once it has gone on, so that the run is followed again. */
  private applyBreakpoint(state: ViewState, { id, turn }: Overview): boolean {
    const { breakpoint, outcome } = turn?.guard ?? {};
    if (breakpoint) {
      const { spot } = breakpoint;
      state.picked = id;
      if (this.stoppedAt === JSON.stringify(spot)) return false;
      this.stoppedAt = JSON.stringify(spot);
      Object.assign(state, { selection: spot, rangeStart: null, selectedByUser: true, following: false });
      state.tab = 'flow';
      this.jump = spot && { to: spot, align: 'center' };
    }
    if (this.stoppedAt === null || outcome === null) return false;
    this.stoppedAt = null;
    return true;
  }

  private applyReveal(state: ViewState, { id }: Overview): void {
    if (this.revealed?.turn !== id) return;
    state.selection = this.revealed.spot;
    state.rangeStart = null;
    this.revealed = null;
    state.selectedByUser = true;
    state.following = false;
    this.jump = { to: state.selection, align: 'center' };
  }
}
