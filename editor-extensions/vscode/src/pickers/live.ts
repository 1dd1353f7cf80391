import * as vscode from "vscode";
import type { Scope } from "../../shared/protocol";
import { messageOf } from "../../shared/text";
import { withoutIcons } from "../ui/inert";

const TYPING_PAUSE_MS = 120;
const INDEXING_POLL_MS = 1500;

export interface Choice<T> extends vscode.QuickPickItem {
  value: T;
}

/** A switch in the picker's title bar. Each pair is for off, then on. */
export interface Toggle {
  on: boolean;
  icons: [string, string];
  tooltips: [string, string];
}

export interface LivePicker<T> {
  title(): string;
  placeholder: string;
  toggles: Toggle[];
  load(
    query: string,
    token: vscode.CancellationToken,
  ): Promise<{ choices: Choice<T>[]; indexing: boolean }>;
}

export function scopeToggle(scope: Scope): Toggle {
  return {
    on: scope === "all",
    icons: ["globe", "root-folder"],
    tooltips: ["Include all workspaces", "Only this workspace"],
  };
}

/** Show a picker whose choices come from the server as the person types. */
export function pickLive<T>(source: LivePicker<T>): Promise<T | undefined> {
  const picker = vscode.window.createQuickPick<Choice<T | undefined>>();
  // `sortByLabel` is untyped as yet. Without it, VS Code would undo the server's order.
  Object.assign(picker, {
    placeholder: source.placeholder,
    matchOnDetail: true,
    sortByLabel: false,
  });
  let timer: NodeJS.Timeout | undefined;
  let loading = new vscode.CancellationTokenSource();

  const cancel = () => {
    clearTimeout(timer);
    loading.cancel();
    loading = new vscode.CancellationTokenSource();
  };
  const load = async (token: vscode.CancellationToken) => {
    const { choices, indexing } = await source.load(picker.value, token).catch(failure);
    if (token.isCancellationRequested) return;
    const empty = picker.value.trim() ? [remark("Nothing matches")] : [];
    const active = picker.activeItems[0];
    picker.items = choices.length ? choices.map((item) => ({ ...item, alwaysShow: true })) : empty;
    if (!picker.busy) picker.activeItems = picker.items.filter(sameAs(active)).slice(0, 1);
    picker.title = indexing ? `${source.title()} (still indexing)` : source.title();
    picker.busy = false;
    if (indexing) timer = setTimeout(load, INDEXING_POLL_MS, token);
  };
  const reload = (delay: number) => {
    cancel();
    picker.busy = true;
    picker.title = source.title();
    picker.buttons = source.toggles.map(button);
    timer = setTimeout(load, delay, loading.token);
  };

  picker.onDidChangeValue(() => reload(TYPING_PAUSE_MS));
  picker.onDidTriggerButton((pressed) => {
    const toggle = source.toggles[picker.buttons.indexOf(pressed)];
    if (toggle) toggle.on = !toggle.on;
    reload(0);
  });
  reload(0);
  picker.show();

  return new Promise((resolve) => {
    picker.onDidAccept(async () => {
      // After a paste and a quick Enter, the choices in sight are those of an older query.
      let chosen = picker.selectedItems[0];
      if (picker.busy) {
        cancel();
        await load(loading.token);
        chosen = picker.items.find(sameAs(chosen)) ?? picker.items[0];
      }
      const value = chosen?.value;
      if (value === undefined || picker.busy) return;
      resolve(value);
      picker.hide();
    });
    picker.onDidHide(() => {
      cancel();
      picker.dispose();
      resolve(undefined);
    });
  });
}

function button({ on, icons, tooltips }: Toggle): vscode.QuickInputButton {
  return { iconPath: new vscode.ThemeIcon(icons[on ? 1 : 0]), tooltip: tooltips[on ? 1 : 0] };
}

function sameAs(other: vscode.QuickPickItem | undefined) {
  return (item: vscode.QuickPickItem) =>
    !other || (item.label === other.label && item.detail === other.detail);
}

function remark(text: string): Choice<undefined> {
  return { label: withoutIcons(text), alwaysShow: true, value: undefined };
}

function failure(error: unknown): { choices: Choice<undefined>[]; indexing: boolean } {
  return { choices: [remark(messageOf(error))], indexing: false };
}
