/** A version 4 UUID. `crypto.randomUUID` is missing on plain http. */
export const newUuid = () =>
  "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (place) => {
    const random = crypto.getRandomValues(new Uint8Array(1))[0]!;
    return (place == "x" ? random & 15 : (random & 3) | 8).toString(16);
  });
