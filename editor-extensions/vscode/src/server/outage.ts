import { PROTOCOL_VERSION } from "../../shared/protocol";

/** Why there is no server to ask. Each kind has a welcome view in package.json. */
export class Outage extends Error {
  constructor(
    readonly kind: "missing" | "incompatible" | "failed",
    message: string,
  ) {
    super(message);
  }

  static missing(setting: string | undefined): Outage {
    return new Outage(
      "missing",
      setting
        ? `The setting runside.serverPath names no program: ${setting}`
        : "The runside server was not found. Run `pipx install .` in its repository, " +
            "or set runside.serverPath.",
    );
  }

  static incompatible(command: string, version: unknown): Outage {
    const stale =
      typeof version === "number" && version > PROTOCOL_VERSION ? "extension" : "server";
    const spoken = version === undefined ? "no runside protocol" : `protocol version ${version}`;
    return new Outage(
      "incompatible",
      `The server speaks ${spoken}, and this extension speaks version ${PROTOCOL_VERSION}. ` +
        `Update the ${stale}. The server is ${command}.`,
    );
  }
}
