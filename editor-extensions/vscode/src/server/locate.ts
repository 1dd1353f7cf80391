import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

const NAME = process.platform === "win32" ? "runside.exe" : "runside";

/** Find the server: where the setting says, else on the PATH, else where uv and pipx put it. */
export function locateServer(setting: string | undefined): string | undefined {
  const named = setting?.replace(/^~(?=[\\/])/, () => homedir()) ?? NAME;
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
  const candidates = /[\\/]/.test(named) ? [named] : folders.map((folder) => join(folder, named));
  // A relative path could lead into whichever repository is open.
  return candidates.find((path) => isAbsolute(path) && isProgram(path));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
