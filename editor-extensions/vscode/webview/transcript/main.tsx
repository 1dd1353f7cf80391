import type { ToTranscript } from "../../shared/messages";
import { listen, remember } from "../common/host";
import { settle } from "./fetch";
import { handleKey } from "./keys";
import { Reader } from "./reader";

let reader: Reader | undefined;

window.addEventListener("keydown", (event) => reader && handleKey(reader, event));

listen<ToTranscript>((message) => {
  switch (message.type) {
    case "show":
      if (reader?.key === message.run) return message.place && reader.visit(message.place);
      remember(message.run);
      reader?.close();
      reader = new Reader(message.run, message.place);
      return;
    case "page":
    case "refused":
      return settle(message);
    case "changed":
      return reader?.refresh();
    case "startFind":
      return reader?.startFind();
    case "found":
      return reader?.finder.add(message);
  }
});
