// Looks, types and clicks through the TypeScript SDK. Arguments: its folder, a page, and a URL or a host's entry as JSON.
import { createRequire } from 'node:module';

const [folder, page, server] = process.argv.slice(2);
const sdk = name => createRequire(`${folder}/`)(`@modelcontextprotocol/sdk/client/${name}.js`);
const client = new (sdk('index').Client)({ name: 'typescript', version: '1' });
await client.connect(server.startsWith('http')
  ? new (sdk('streamableHttp').StreamableHTTPClientTransport)(new URL(server), { requestInit: { headers: { Authorization: 'Bearer sesame' } } })
  : new (sdk('stdio').StdioClientTransport)(JSON.parse(server)));

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.content;
}

await client.listTools();
await call('open', { url: page });
const [listing, image] = await call('screenshot', {});
await call('type', { target: 'Customer name', text: `陳 ${image.mimeType}` });
await call('click', { id: Number(listing.text.match(/\[(\d+)\] button "Send order"/)[1]) });
await client.close();
