// A real OpenID provider, where any name signs in and is in the group `editors`. It also issues
// access tokens for the gateway to clients that register. It prints its issuer once it listens.
//
//   node provider.ts GATEWAY_URL CLIENT_SECRET

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

const [gateway, secret] = process.argv.slice(2);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
// Another site than the gateway's, so that its cookies are tried as they are in real use.
const issuer = `http://localhost:${(server.address() as AddressInfo).port}`;

const provider = new Provider(issuer, {
  clients: [{ client_id: "gateway", client_secret: secret, redirect_uris: [`${gateway}/oauth/callback`] }],
  scopes: ["openid", "offline_access", "read", "write"],
  claims: { profile: ["preferred_username", "groups"] },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, preferred_username: sub, groups: ["editors"] }) }),
  issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
  pkce: { required: () => true },
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ audience, scope: "read write", accessTokenFormat: "jwt" }),
    },
  },
});
server.on("request", provider.callback());
console.log(issuer);
