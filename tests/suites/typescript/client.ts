// Lists the tools and makes one call with the official SDK, and prints what came back as JSON.
//
//   node client.ts REVISION TOOL ARGUMENTS URL
//   node client.ts REVISION TOOL ARGUMENTS COMMAND [ARGUMENT...]

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const FIRST_STATELESS = "2026-07-28";

const [revision, tool, toolArguments, server, ...args] = process.argv.slice(2);
const client = new Client(
  { name: "gatewright-suites", version: "1" },
  revision < FIRST_STATELESS
    ? { supportedProtocolVersions: [revision] }
    : { versionNegotiation: { mode: { pin: revision } } },
);
await client.connect(
  server.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(server))
    : new StdioClientTransport({ command: server, args }),
);
const { tools } = await client.listTools();
const result = await client.callTool({ name: tool, arguments: JSON.parse(toolArguments) });
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools, result }));
await client.close();
