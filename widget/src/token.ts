/** What a private book's access code was exchanged for, kept for each gateway's address. */
const keyOf = (gateway: string) => `bookside.token:${gateway}`;

export function loadToken(gateway: string): string | undefined {
  try {
    return localStorage[keyOf(gateway)];
  } catch {
    // Storage is blocked.
  }
}

/** An empty token is forgotten. */
export function saveToken(gateway: string, token: string) {
  try {
    if (token) localStorage[keyOf(gateway)] = token;
    else delete localStorage[keyOf(gateway)];
  } catch {
    // Storage is blocked: the token lasts as long as the page.
  }
}
