// A stdio server that misbehaves on request. Its schema is as FastMCP writes one.
import { createInterface } from "node:readline";

const cancelled = [];
const send = (message) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
const inputSchema = {
  type: "object",
  title: "doArguments",
  properties: { how: { title: "How", type: "string" }, to: { anyOf: [{ $ref: "#/$defs/Place" }, { type: "null" }], default: null } },
  required: ["how"],
  $defs: { Place: { title: "Place", type: "object", properties: { city: { title: "City", type: "string" } } } },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const say = (text) => send({ result: { content: [{ type: "text", text }] }, id });
  const how = params?.arguments?.how;
  if (method === "initialize") send({ id, result: { protocolVersion: "2025-06-18", capabilities: { tools: {} } } });
  else if (method === "tools/list") send({ id, result: params.cursor ? { tools: [{ name: "shop.do", inputSchema }] } : { tools: [], nextCursor: "2" } });
  else if (method === "notifications/cancelled") cancelled.push(params.requestId);
  else if (method !== "tools/call" || how === "hang") return;
  else if (how === "noise") { console.log(`DEBUG handling ${line}`); say("done"); }
  else if (how === "garbled") { process.stdout.write("progress..."); say("done"); }
  else if (how === "huge") say("x".repeat(17 << 20));
  else if (how === "slow") setTimeout(() => say(`pid ${process.pid}`), 700);
  else if (how === "cancelled") say(String(cancelled.length));
  else if (how === "output") send({ id, error: { code: -32602, message: "Output validation error" } });
  else if (how === "text") send({ id, error: "upstream timeout" });
  else if (how === "exit") process.exit(1);
  else if (/^-\d+$/.test(how)) send({ id, error: { code: Number(how), message: "It went wrong" } });
  else say(how === "pid" ? `pid ${process.pid}` : how);
});
